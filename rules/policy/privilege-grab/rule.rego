# METADATA
# title: a script makes itself root
# custom:
#   severity: high
#   fix: remove it, and check /etc/sudoers.d
#   infection: true
#   needs: grabs-privilege writes-persistence
package doorseal.rules.privilege_grab

import data.doorseal.lib

findings contains lib.act(a, "high", sprintf("starts %s", [a.target])) if {
	some a in input.acts["grabs-privilege"]
}

findings contains lib.act(a, "high", sprintf("writes to %s", [a.target])) if {
	some a in input.acts["writes-persistence"]
	a.attrs.kind == "sudoers"
	a.fact.start != "ci"
	not "in-container" in a.fact.traits
}
