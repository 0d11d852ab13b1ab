# METADATA
# title: a search for secrets is aimed at the whole machine
# custom:
#   severity: high
#   fix: remove it, and treat your credentials as stolen, but change no token before the clean-up order says so
#   infection: true
#   needs: scans-secrets
package doorseal.rules.secret_scanner_abuse

import data.doorseal.lib

findings contains lib.act(a, "high", sprintf("searches %s for secrets", [a.target])) if {
	some a in input.acts["scans-secrets"]
}
