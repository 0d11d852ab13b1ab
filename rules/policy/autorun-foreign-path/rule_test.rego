package doorseal.rules.autorun_foreign_path_test

import data.doorseal.given
import data.doorseal.rules.autorun_foreign_path as rule

test_script_in_temp_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "runs-file", "target": "/tmp/a.sh", "traits": ["in-temp"]}])
}

test_script_in_project_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-file", "target": "scripts/a.sh"}])
}
