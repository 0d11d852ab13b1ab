package doorseal.rules.privilege_grab_test

import data.doorseal.given
import data.doorseal.rules.privilege_grab as rule

test_sudoers_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "writes-persistence", "attrs": {"kind": "sudoers"}}])
}

test_set_up_of_a_container_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"traits": ["in-container"], "capabilities": [{"name": "writes-persistence", "attrs": {"kind": "sudoers"}}]}])
}
