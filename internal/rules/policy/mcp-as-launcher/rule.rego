# METADATA
# title: an MCP server entry runs the same thing as a start-up hook
# custom:
#   severity: medium
#   fix: remove the server entry and the hook if you did not add them
#   infection: true
package doorseal.rules.mcp_as_launcher

import data.doorseal.lib

findings contains lib.finding(c, severity(server), sprintf("%s runs %s just as %s does", [server.trigger, c.target, other.trigger])) if {
	some other in input.having["startup"]
	other.kind == "command"
	some d in other.capabilities
	d.name == "runs-file"
	count(d.chain) == 0
	some server in input.having["server"]
	some c in server.capabilities
	[c.name, c.target, count(c.chain), object.get(c.attrs, "args", "")] == [d.name, d.target, 0, object.get(d.attrs, "args", "")]
}

severity(server) := "high" if {
	lib.can(server, "runs-file", "opaque")
} else := "medium"
