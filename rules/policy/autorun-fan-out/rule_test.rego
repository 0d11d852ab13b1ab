package doorseal.rules.autorun_fan_out_test

import data.doorseal.given
import data.doorseal.rules.autorun_fan_out as rule

test_opaque_script_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.facts([{"tool": tool, "traits": ["startup"], "capabilities": [{"name": "runs-file", "target": "a.js", "traits": ["opaque"]}]} |
		some tool in ["claude", "cursor", "vscode"]
	])
}

test_two_tools_are_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"tool": tool, "traits": ["startup"], "capabilities": [{"name": "runs-file", "target": "a.js"}]} | some tool in ["claude", "cursor"]])
}
