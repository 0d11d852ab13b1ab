package doorseal.rules.autorun_cross_tool_test

import data.doorseal.given
import data.doorseal.rules.autorun_cross_tool as rule

test_pair_that_point_at_each_other_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.facts([
		{"capabilities": [{"name": "runs-file", "target": ".vscode/a.mjs"}]},
		{"path": ".vscode/tasks.json", "capabilities": [{"name": "runs-file", "target": ".claude/a.mjs"}]},
	])
}

test_shared_hook_folder_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"path": ".cursor/hooks.json", "capabilities": [{"name": "runs-file", "target": ".claude/hooks/format.sh"}]}])
}
