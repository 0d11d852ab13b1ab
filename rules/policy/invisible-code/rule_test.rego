package doorseal.rules.invisible_code_test

import data.doorseal.given
import data.doorseal.rules.invisible_code as rule

test_invisible_run_blocks if {
	given.severities(rule.findings) == {"critical"} with input as given.hook([{"name": "conceals", "target": "a.js", "traits": ["invisible"]}])
}

test_visible_script_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-file", "target": "a.js"}])
}
