package doorseal.rules.mcp_as_launcher_test

import data.doorseal.given
import data.doorseal.rules.mcp_as_launcher as rule

test_same_file_and_arguments_inform if {
	given.severities(rule.findings) == {"medium"} with input as given.facts([
		{"traits": ["startup"], "capabilities": [{"name": "runs-file", "target": "a.js"}]},
		{"kind": "server", "capabilities": [{"name": "runs-file", "target": "a.js"}]},
	])
}

test_other_subcommand_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([
		{"traits": ["startup"], "capabilities": [{"name": "runs-file", "target": "a.js", "attrs": {"args": "hook"}}]},
		{"kind": "server", "capabilities": [{"name": "runs-file", "target": "a.js", "attrs": {"args": "mcp"}}]},
	])
}
