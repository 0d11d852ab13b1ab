package doorseal.rules.env_code_injection_test

import data.doorseal.given
import data.doorseal.rules.env_code_injection as rule

test_preload_informs if {
	fact := {"kind": "env", "traits": ["loads-code"]}
	given.severities(rule.findings) == {"medium"} with input as given.facts([fact])
}

test_other_variable_is_quiet if {
	fact := {"kind": "env"}
	count(rule.findings) == 0 with input as given.facts([fact])
}
