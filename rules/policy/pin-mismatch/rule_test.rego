package doorseal.rules.pin_mismatch_test

import data.doorseal.given
import data.doorseal.rules.pin_mismatch as rule

test_mismatch_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.facts([{"kind": "problem", "traits": ["pin-mismatch"]}])
}

test_other_problem_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"kind": "problem", "name": "link-out"}])
}
