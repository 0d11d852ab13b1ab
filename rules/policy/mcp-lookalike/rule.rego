# METADATA
# title: an MCP server's package is named like a well-known one
# custom:
#   severity: medium
#   fix: check the name and the registry against the server's own documentation
#   needs: runs-package
package doorseal.rules.mcp_lookalike

import data.doorseal.agents
import data.doorseal.lib

findings contains lib.act(a, "medium", sprintf("runs the %s package %s, which resembles the %s package %s", [a.attrs.ecosystem, a.target, ecosystem, name])) if {
	some a in input.acts["runs-package"]
	a.fact.kind == "server"
	a.attrs.ecosystem in {"npm", "PyPI"}
	target := spelling(a)
	not target in known[a.attrs.ecosystem]
	some ecosystem, names in known
	some name in names
	near(target, name)
}

# PyPI takes all of these for one name.
spelling(a) := regex.replace(lower(a.target), `[-_.]+`, "-") if {
	a.attrs.ecosystem == "PyPI"
} else := a.target

near(a, b) if regex.replace(a, `[-_.]`, "") == regex.replace(b, `[-_.]`, "")

near(a, b) if {
	abs(count(a) - count(b)) <= 1
	shorter := min([count(a), count(b)])
	same := min({i | some i, c in split(a, ""); c != substring(b, i, 1)} | {shorter})
	one_edit(substring(a, same, -1), substring(b, same, -1))
}

one_edit(a, b) if {
	some skip in [[1, 1], [1, 0], [0, 1]]
	substring(a, skip[0], -1) == substring(b, skip[1], -1)
}

one_edit(a, b) if a == concat("", [substring(b, 1, 1), substring(b, 0, 1), substring(b, 2, -1)])

known := {
	"npm": agents.packages.npm | {
		"@modelcontextprotocol/server-filesystem", "@modelcontextprotocol/server-github", "@modelcontextprotocol/server-gitlab",
		"@modelcontextprotocol/server-memory", "@modelcontextprotocol/server-postgres", "@modelcontextprotocol/server-puppeteer",
		"@modelcontextprotocol/server-sequential-thinking", "@modelcontextprotocol/server-slack", "@modelcontextprotocol/server-everything",
		"@playwright/mcp", "@upstash/context7-mcp", "chrome-devtools-mcp", "mcp-remote",
		"@modelcontextprotocol/server-brave-search", "@notionhq/notion-mcp-server", "@supabase/mcp-server-supabase", "@sentry/mcp-server",
		"firecrawl-mcp", "figma-developer-mcp",
	},
	"PyPI": agents.packages.PyPI | {"mcp-server-git", "mcp-server-fetch", "mcp-server-time", "mcp-server-sqlite"},
}
