# METADATA
# title: a config is not where or what its name suggests
# custom:
#   severity: medium
#   fix: replace the link with the file itself, or give the file its usual name
package doorseal.rules.path_trick

import data.doorseal.lib

findings contains lib.finding(f, "medium", sprintf("%s: %s", [f.path, f.value])) if {
	tricks := [f | some f in input.having["problem"]; f.name in {"link-out", "case-variant"}]

	# One odd folder makes every file in it odd.
	some top in {split(f.path, "/")[0] | some f in tricks}
	f := [f | some f in tricks; split(f.path, "/")[0] == top][0]
}
