# METADATA
# title: a search for secrets is aimed at the whole machine
# custom:
#   severity: high
#   fix: remove it, and treat your credentials as stolen; rotate them only after the clean-up steps, since revoking them first can set off a wiper
#   infection: true
package doorseal.rules.secret_scanner_abuse

import data.doorseal.lib

findings contains lib.act(a, "high", sprintf("searches %s for secrets", [a.target])) if {
	some a in input.acts["scans-secrets"]
}
