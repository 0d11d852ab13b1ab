package doorseal.rules.prompt_override_test

import data.doorseal.given
import data.doorseal.rules.prompt_override as rule

test_beside_a_secret_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.text({"name": "orders-override", "traits": ["risky"], "attrs": {"what": "a secret"}})
}

test_alone_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.text({"name": "orders-override"})
}
