# METADATA
# title: encoded text is decoded and run
# custom:
#   severity: critical
#   fix: remove it; honest config has no reason to hide its code
#   infection: true
#   needs: runs-decoded
package doorseal.rules.decode_exec

import data.doorseal.lib

findings contains lib.act(a, severity(a), sprintf("runs code that it first takes out of %s", [a.target])) if {
	some a in input.acts["runs-decoded"]
}

# Tools are sometimes vendored as an archive.
severity(a) := "medium" if {
	a.target == "archive"
} else := "critical"
