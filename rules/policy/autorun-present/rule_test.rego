package doorseal.rules.autorun_present_test

import data.doorseal.given
import data.doorseal.rules.autorun_present as rule

test_start_up_hook_is_noted if {
	given.severities(rule.findings) == {"low"} with input as given.facts([{"traits": ["startup"]}, {"traits": ["startup"]}])
}

test_task_run_by_hand_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"start": "manual", "traits": ["task"]}])
}
