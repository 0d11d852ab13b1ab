# METADATA
# title: a script checks whether it is being watched
# custom:
#   severity: medium
#   fix: read the script; if you did not add it, remove it and every entry that starts it
#   needs: evades
package doorseal.rules.analysis_evasion

import data.doorseal.lib

findings contains lib.act(a, "medium", sprintf("looks for %s", [a.target])) if {
	some a in input.acts["evades"]
	lib.unattended(a.fact)
}
