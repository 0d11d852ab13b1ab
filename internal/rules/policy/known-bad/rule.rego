# METADATA
# title: a trace of a known attack
# custom:
#   severity: critical
#   infection: true
#   fix: treat the machine and the repository as infected, and remove the file in the safe order
package doorseal.rules.known_bad

import data.doorseal.lib

findings contains lib.finding(a, "critical", sprintf("%s the %s campaign: the %s %s", [opening(a.fact), a.target, a.attrs.kind, a.attrs.value])) if {
	some a in input.acts["known-bad"]
	not "supporting" in a.traits
}

findings contains lib.finding(a, "medium", sprintf("%s resembles the %s campaign: the %s %s", [lib.subject(a.fact), a.target, a.attrs.kind, a.attrs.value])) if {
	some a in input.acts["known-bad:supporting"]
}

opening(f) := sprintf("%s is from", [f.path]) if {
	f.kind == "problem"
} else := sprintf("%s holds a trace of", [lib.subject(f)])
