package doorseal.rules.autorun_hidden_task_test

import data.doorseal.given
import data.doorseal.rules.autorun_hidden_task as rule

test_hidden_download_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.facts([{"traits": ["hidden"], "capabilities": [{"name": "fetches", "target": "a.invalid"}]}])
}

test_hidden_task_run_by_hand_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"traits": ["hidden"], "start": "manual"}])
}
