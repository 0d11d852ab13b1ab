# METADATA
# title: the audit left out a lockfile
# custom:
#   severity: high
#   fix: repair the file, or write it again with its package manager
#   needs: unaudited
package doorseal.rules.dependency_unaudited

import data.doorseal.lib

findings contains lib.finding(f, "high", sprintf("not audited: %s", [f.value])) if {
	some f in input.having["unaudited"]
	f.name != "no-data"
}

findings contains object.union(lib.finding(f, "medium", message), {"fix": fix}) if {
	some f in input.having["unaudited"]
	f.name == "no-data"
	message := sprintf("not audited: there are no advisories for %s", [f.value])
	fix := sprintf("run \"doorseal db update %s\"", [f.value])
}
