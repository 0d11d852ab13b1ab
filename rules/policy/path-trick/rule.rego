# METADATA
# title: a config is not where or what its name suggests
# custom:
#   severity: medium
#   fix: replace the link with the file itself, or give the file its usual name
#   needs: problem
package doorseal.rules.path_trick

import data.doorseal.lib

findings contains lib.finding(f, "medium", sprintf("%s: %s", [f.path, f.value])) if {
	# One odd folder makes every file in it odd.
	some tricks in lib.groups([[split(f.path, "/")[0], f] | some f in input.having["problem"]; f.name in {"link-out", "case-variant"}])
	f := tricks[0]
}
