package doorseal.rules.revocation_switch_test

import data.doorseal.given
import data.doorseal.rules.revocation_switch as rule

test_check_and_wipe_blocks if {
	given.severities(rule.findings) == {"critical"} with input as given.hook([{"name": "checks-token", "target": "a.invalid"}, {"name": "wipes", "target": "~"}])
}

test_reminder_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "checks-token", "target": "a.invalid"}])
}
