# METADATA
# title: a credential is sent to a host that did not issue it
# custom:
#   severity: critical
#   fix: remove it, and treat the credential as stolen, but change no token before the clean-up order says so
#   infection: true
#   needs: sends-credential
package doorseal.rules.credential_exfil

import data.doorseal.lib
import data.doorseal.secrets

findings contains lib.act(a, severity(a), sprintf("sends %s to %s", [secrets.label(a), a.target])) if {
	some a in input.acts["sends-credential"]
	a.fact.start != "ci"
	not "remote" in a.fact.traits
	not "local" in a.traits
	not secrets.issuer(a)
	not authenticates(a)
	not backup(a)
}

# The owner's job that copies the whole home to a host of theirs.
backup(a) if {
	"service" in a.fact.traits
	a.attrs.store == "home"
	startswith(a.attrs.url, "ssh://")
	not "public-ip" in a.traits
}

# A header with a key of no known service, or for a host that the user configures, is how clients log in.
authenticates(a) if {
	"in-header" in a.traits
	not secrets.service(a)
}

authenticates(a) if {
	"in-header" in a.traits
	"unknown-host" in a.traits
	not secrets.service(a) in {"ssh", "home", "environment"}
}

authenticates(a) if {
	"unknown-host" in a.traits
	a.attrs.variable
}

severity(a) := "medium" if {
	"in-header" in a.traits
	secrets.model_key(a)
	secrets.model_host(a)
} else := "critical" if {
	secrets.service(a)
} else := "high" if {
	count({c.attrs.variable | some c in lib.beside(a); c.name == a.name; c.target == a.target; not "in-header" in c.traits; not secrets.issuer(c)}) > 2
} else := "medium"
