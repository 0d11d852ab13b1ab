# METADATA
# title: something new starts by itself
# custom:
#   severity: medium
#   fix: remove it if you did not add it; "doorseal seal" makes every such change block
#   needs: unseen
#   notify: true
package doorseal.rules.autorun_new

import data.doorseal.githooks
import data.doorseal.lib

findings contains lib.finding(f, "medium", sprintf("%s is new, and starts by itself: %s", [lib.subject(f), f.value])) if {
	some f in input.having["unseen"]
	not "sample" in f.traits
	not githooks.managed(f)

	# A package's own config came with an install, and nobody opens it as a project.
	not regex.match(`(^|/)(site-packages|dist-packages|vendor|bower_components)(/|$)`, f.dir)
}
