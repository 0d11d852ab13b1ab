# METADATA
# title: a script holds data in invisible characters
# custom:
#   severity: critical
#   fix: remove the script and every entry that starts it
#   infection: true
#   needs: conceals:invisible
package doorseal.rules.invisible_code

import data.doorseal.lib

findings contains lib.finding(a, "critical", sprintf("%s runs code that is spelled in invisible characters, in %s", [lib.subject(a.fact), a.target])) if {
	some a in input.acts["conceals:invisible"]
}
