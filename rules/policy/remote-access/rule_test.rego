package doorseal.rules.remote_access_test

import data.doorseal.given
import data.doorseal.rules.remote_access as rule

test_reverse_shell_blocks if {
	given.severities(rule.findings) == {"critical"} with input as given.hook([{"name": "opens-access", "target": "192.0.2.7", "attrs": {"how": "a reverse shell"}}])
}

test_local_socket_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "opens-access", "target": "localhost", "traits": ["local"], "attrs": {"how": "a reverse shell"}}])
}
