# METADATA
# title: a lockfile was not fully read
# custom:
#   severity: medium
#   fix: have the package manager write it again, so that its packages can be checked
#   needs: stocked
package doorseal.rules.lockfile_unread

import data.doorseal.lib

findings contains lib.finding(f, severity(f), sprintf("the packages in %s cannot be checked: %s", [f.path, f.value])) if {
	some f in input.having["stocked"]
	f.kind == "problem"
	f.name == "unread-lockfile"
}

severity(f) := "low" if {
	"sample" in f.traits
} else := "medium"
