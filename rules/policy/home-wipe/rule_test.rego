package doorseal.rules.home_wipe_test

import data.doorseal.given
import data.doorseal.rules.home_wipe as rule

test_wipe_blocks if {
	given.severities(rule.findings) == {"critical"} with input as given.hook([{"name": "wipes", "target": "~"}])
}

test_wipe_of_a_runner_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"start": "ci", "capabilities": [{"name": "wipes", "target": "/usr"}]}])
}

test_possible_wipe_informs if {
	wipe := {"name": "wipes", "target": "~", "traits": ["possible"]}
	given.severities(rule.findings) == {"medium"} with input as given.hook([wipe])
}
