package doorseal.rules.autorun_disguised_target_test

import data.doorseal.given
import data.doorseal.rules.autorun_disguised_target as rule

test_font_run_by_node_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "runs-file", "target": "a.woff2", "traits": ["disguised"], "attrs": {"language": "javascript"}}])
}

test_script_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-file", "target": "a.js"}])
}
