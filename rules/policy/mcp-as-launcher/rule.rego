# METADATA
# title: an MCP server entry runs the same thing as a start-up hook
# custom:
#   severity: medium
#   fix: remove the server entry and the hook if you did not add them
#   infection: true
#   needs: server startup
package doorseal.rules.mcp_as_launcher

import data.doorseal.lib

findings contains lib.finding(c, severity(server), sprintf("%s runs %s just as %s does", [server.trigger, c.target, trigger])) if {
	some server in input.having["server"]
	some c in server.capabilities
	some trigger in object.get(triggers, launch(c), [])
}

# What starts each file, with its arguments.
triggers[launch(c)] contains f.trigger if {
	some f in input.having["startup"]
	f.kind == "command"
	some c in f.capabilities
}

launch(c) := json.marshal([c.target, object.get(c.attrs, "args", "")]) if {
	c.name == "runs-file"
	count(c.chain) == 0
}

severity(server) := "high" if {
	lib.can(server, "runs-file", "opaque")
} else := "medium"
