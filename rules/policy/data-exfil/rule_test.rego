package doorseal.rules.data_exfil_test

import data.doorseal.given
import data.doorseal.rules.data_exfil as rule

test_hook_input_to_a_stranger_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "sends-data", "target": "a.invalid", "attrs": {"what": "the hook's input"}}])
}

test_loopback_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "sends-data", "target": "localhost", "traits": ["local"], "attrs": {"what": "the hook's input"}}])
}
