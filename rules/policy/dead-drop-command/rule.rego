# METADATA
# title: code or its address is taken from a public mailbox
# custom:
#   severity: high
#   fix: remove the script and every entry that starts it
#   infection: true
#   needs: runs-fetched:dead-drop
package doorseal.rules.dead_drop_command

import data.doorseal.lib

findings contains lib.act(a, "high", "runs code that it finds through a commit search, a blockchain or DNS") if {
	some a in input.acts["runs-fetched:dead-drop"]
}
