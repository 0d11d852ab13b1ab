# METADATA
# title: a workflow gives the repository's secrets away
# custom:
#   severity: high
#   infection: true
#   fix: remove the workflow from every branch, and delete its runs and artifacts
#   needs: all-secrets holds-secrets
package doorseal.rules.workflow_secret_dump

import data.doorseal.lib

findings contains lib.finding(c, "high", sprintf("%s sends every secret that it holds to %s", [f.trigger, place(c)])) if {
	some f in input.having["holds-secrets"]
	some c in sent(f)
	c.attrs.store in {"workflow secrets", "environment"}
}

# One service may need several secrets, but never the tokens of several others.
findings contains lib.finding(c, "high", sprintf("%s sends the tokens of several services to %s", [f.trigger, place(c)])) if {
	some f in input.having["holds-secrets"]
	some c in sent(f)
	count({issuer(other) | some other in sent(f); other.target == c.target}) > 1
}

findings contains lib.finding(c, "high", sprintf("%s sends the secret %s to %s", [f.trigger, c.attrs.variable, c.target])) if {
	some f in input.having["holds-secrets"]
	some c in sent(f)
	issuer(c)
	regex.match(`^[\d.]+$|(^|\.)(webhook\.site|oast\.\w+|oastify\.com|requestcatcher\.com|pipedream\.net|ngrok[\w.-]+|trycloudflare\.com)$`, c.target)
}

findings contains lib.finding(f, "high", sprintf("%s prints every secret in a form that the log does not mask", [f.trigger])) if {
	some f in input.having["all-secrets"]
	regex.match(`\|\s*(base64|xxd|rev)( -\w+( ?0)?)*\s*$`, f.value)
}

findings contains lib.finding(f, "medium", sprintf("%s is handed every secret of the repository", [f.trigger])) if {
	some f in input.having["all-secrets"]
}

sent(f) := [c |
	some c in f.capabilities
	c.name == "sends-credential"
	not "local" in c.traits
	not authenticates(c)
]

authenticates(c) if {
	"in-header" in c.traits
	c.attrs.variable
}

issuer(c) := regex.find_n(`NPM|PYPI|DOCKER|AWS|CARGO|RUBYGEMS|NUGET|CLOUDFLARE|GITHUB|ANTHROPIC|OPENAI`, upper(c.attrs.variable), 1)[0]

place(c) := "an artifact" if {
	startswith(c.target, "artifacts.actions.")
} else := c.target
