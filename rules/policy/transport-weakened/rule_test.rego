package doorseal.rules.transport_weakened_test

import data.doorseal.given
import data.doorseal.rules.transport_weakened as rule

test_checks_off_informs if {
	fact := {"kind": "env", "traits": ["tls-off"]}
	given.severities(rule.findings) == {"medium"} with input as given.facts([fact])
}

test_official_index_is_quiet if {
	fact := {"kind": "env", "traits": ["registry"], "attrs": {"host": "pypi.org"}}
	count(rule.findings) == 0 with input as given.facts([fact])
}
