package doorseal.rules.autorun_target_missing_test

import data.doorseal.given
import data.doorseal.rules.autorun_target_missing as rule

test_missing_script_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.hook([{"name": "runs-file", "target": "scripts/a.sh", "traits": ["missing"]}])
}

test_build_output_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-file", "target": "dist/a.js", "traits": ["missing"]}])
}
