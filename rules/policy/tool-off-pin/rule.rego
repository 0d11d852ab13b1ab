# METADATA
# title: a client has cached a tool definition that is not the pinned one
# custom:
#   severity: high
#   fix: see what the server now offers with "doorseal mcp pin", and hold it to its pin with "doorseal mcp wrap"
#   needs: off-pin
package doorseal.rules.tool_off_pin

import data.doorseal.lib

findings contains lib.finding(f, "high", sprintf("the cached definition of %s %s", [f.name, how[f.attrs.pin]])) if {
	some f in input.having["off-pin"]
}

how := {"new": "is not among those that were pinned", "changed": "is not the one that was pinned"}
