# METADATA
# title: an MCP server is fetched with no fixed version
# custom:
#   severity: low
#   fix: name an exact version, so that a hijacked release is not started on the day it appears
package doorseal.rules.mcp_unpinned

import data.doorseal.lib

# One finding a file, at the first such server.
findings contains lib.finding(acts[0], "low", sprintf("no version is fixed for %s", [concat(", ", {a.target | some a in acts})])) if {
	unpinned := [a | some a in input.acts["runs-package:unpinned"]; a.fact.kind == "server"]
	some path in {a.fact.path | some a in unpinned}
	acts := [a | some a in unpinned; a.fact.path == path]
}
