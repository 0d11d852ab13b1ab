# METADATA
# title: MCP servers or their tools run without asking
# custom:
#   severity: medium
#   fix: remove it, and let each person approve the servers that they use
#   needs: auto-enable
package doorseal.rules.mcp_auto_enable

import data.doorseal.lib

findings contains lib.setting(f, "medium", sprintf("%s approves MCP servers or their tools in advance", [f.name])) if {
	some f in lib.firsts(input.having["auto-enable"])
}
