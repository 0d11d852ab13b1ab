# METADATA
# title: code is pushed out of view with blanks
# custom:
#   severity: high
#   fix: remove the hidden code, and find out who added it
#   infection: true
#   needs: conceals:padded
package doorseal.rules.whitespace_smuggling

import data.doorseal.lib

findings contains lib.finding(a, severity(a), sprintf("%s has code behind a long run of blanks, in %s", [lib.subject(a.fact), a.target])) if {
	some a in input.acts["conceals:padded"]
}

severity(a) := "medium" if {
	a.fact.start == "ci"
} else := "high"
