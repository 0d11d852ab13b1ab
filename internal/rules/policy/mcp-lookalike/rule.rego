# METADATA
# title: an MCP server's package is named like a well-known one
# custom:
#   severity: medium
#   fix: check the name and the registry against the server's own documentation
package doorseal.rules.mcp_lookalike

import data.doorseal.lib

findings contains lib.act(a, "medium", sprintf("runs the %s package %s, which resembles the %s package %s", [a.attrs.ecosystem, a.target, ecosystem, name])) if {
	some a in input.acts["runs-package"]
	a.fact.kind == "server"
	a.attrs.ecosystem in {"npm", "PyPI"}
	not a.target in known[a.attrs.ecosystem]
	some ecosystem, names in known
	some name in names
	one_edit(a.target, name)
}

one_edit(a, b) if a == b

one_edit(a, b) if {
	abs(count(a) - count(b)) <= 1
	shorter := min([count(a), count(b)])
	same := min({i | some i, c in split(a, ""); c != substring(b, i, 1)} | {shorter})
	some skip in [[1, 1], [1, 0], [0, 1]]
	substring(a, same + skip[0], -1) == substring(b, same + skip[1], -1)
}

known := {
	"npm": {
		"@modelcontextprotocol/server-filesystem", "@modelcontextprotocol/server-github", "@modelcontextprotocol/server-gitlab",
		"@modelcontextprotocol/server-memory", "@modelcontextprotocol/server-postgres", "@modelcontextprotocol/server-puppeteer",
		"@modelcontextprotocol/server-sequential-thinking", "@modelcontextprotocol/server-slack", "@modelcontextprotocol/server-everything",
		"@playwright/mcp", "@upstash/context7-mcp", "chrome-devtools-mcp", "mcp-remote", "@anthropic-ai/claude-code",
	},
	"PyPI": {"mcp-server-git", "mcp-server-fetch", "mcp-server-time", "mcp-server-sqlite"},
}
