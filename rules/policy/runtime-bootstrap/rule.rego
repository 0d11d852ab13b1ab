# METADATA
# title: a script fetches its own runtime to run a file
# custom:
#   severity: high
#   fix: remove the script and every entry that starts it
#   infection: true
#   needs: runs-fetched:runtime
package doorseal.rules.runtime_bootstrap

import data.doorseal.lib

findings contains lib.act(a, "high", sprintf("fetches a runtime from %s to a temporary folder, and runs a file with it", [a.target])) if {
	some a in input.acts["runs-fetched:runtime"]
	"in-temp" in a.traits
}
