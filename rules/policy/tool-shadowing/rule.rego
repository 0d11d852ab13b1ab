# METADATA
# title: one server's tool interferes with another's
# custom:
#   severity: high
#   fix: remove the server whose definition speaks of another's tool
#   needs: alters-tool shares-name shares-name:look-alike
package doorseal.rules.tool_shadowing

import data.doorseal.lib
import data.doorseal.prompts

findings contains prompts.finding(a, "high", sprintf("changes how other tools are used (%s)", [a.target])) if {
	some a in input.acts["alters-tool"]
}

findings contains prompts.finding(a, "medium", sprintf("is spelled so as to pass for %s", [a.target])) if {
	some a in input.acts["shares-name:look-alike"]
}

# One finding a server, at its first such tool.
findings contains prompts.finding(acts[0], "medium", sprintf("has the same name as %s", [acts[0].target])) if {
	some acts in lib.groups([[a.fact.attrs.server, a] | some a in input.acts["shares-name"]; not "look-alike" in a.traits])
}
