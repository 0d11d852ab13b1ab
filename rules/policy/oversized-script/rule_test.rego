package doorseal.rules.oversized_script_test

import data.doorseal.given
import data.doorseal.rules.oversized_script as rule

test_behind_a_start_up_hook_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.facts([{"traits": ["startup"], "capabilities": [{"name": "conceals", "target": "a.js", "traits": ["oversized"]}]}])
}

test_yarn_release_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "conceals", "target": ".yarn/releases/yarn.cjs", "traits": ["oversized"]}])
}
