package doorseal.rules.shell_rc_implant_test

import data.doorseal.given
import data.doorseal.rules.shell_rc_implant as rule

test_implant_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "writes-persistence", "traits": ["implant"], "attrs": {"kind": "shell-startup"}}])
}

test_set_up_of_a_container_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"traits": ["in-container"], "capabilities": [{"name": "writes-persistence", "attrs": {"kind": "shell-startup"}}]}])
}
