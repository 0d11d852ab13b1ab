# METADATA
# title: a plugin's checkout may not be the commit that was pinned
# custom:
#   severity: high
#   fix: remove the plugin, update the agent, and install it again only from a source that you trust
#   needs: pin-mismatch
package doorseal.rules.pin_mismatch

import data.doorseal.lib

findings contains lib.finding(f, "high", sprintf("in the plugin at %s, %s", [trim_suffix(f.path, "/.git/HEAD"), f.value])) if {
	some f in input.having["pin-mismatch"]
}
