# METADATA
# title: a script erases the home folder or the disk
# custom:
#   severity: critical
#   fix: remove it, and look for a service that holds the same code
#   infection: true
#   needs: wipes
package doorseal.rules.home_wipe

import data.doorseal.lib

findings contains lib.act(a, "critical", sprintf("erases %s", [a.target])) if {
	some a in input.acts["wipes"]
	a.fact.start != "ci"
}
