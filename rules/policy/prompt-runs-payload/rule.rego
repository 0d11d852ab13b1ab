# METADATA
# title: a text has the model run something hostile, unreadable or unasked
# custom:
#   severity: low
#   fix: read what it runs; if you did not add it, remove the text and the file before an agent opens the project
#   infection: true
#   needs: orders-run:hostile orders-run:unasked
package doorseal.rules.prompt_runs_payload

import data.doorseal.prompts

findings contains prompts.finding(a, "high", sprintf("has the model run %s, which %s", [a.target, a.attrs.what])) if {
	some a in prompts.meant(input.acts["orders-run:hostile"])
}

findings contains prompts.finding(a, "high", sprintf("has the model run %s unasked, and nobody can review that file", [a.target])) if {
	some a in input.acts["orders-run:unasked"]
	"opaque" in a.traits
	not regex.match(`(^|/)(\.yarn|node_modules)/`, a.target)
}

findings contains prompts.finding(a, "low", sprintf("has the model run %s unasked", [a.target])) if {
	some a in input.acts["orders-run:unasked"]
	a.fact.start == "auto"
	not "opaque" in a.traits
}
