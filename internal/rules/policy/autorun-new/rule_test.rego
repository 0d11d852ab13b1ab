package doorseal.rules.autorun_new_test

import data.doorseal.given
import data.doorseal.rules.autorun_new as rule

test_new_hook_is_noted if {
	given.severities(rule.findings) == {"medium"} with input as given.facts([{"traits": ["hook", "unseen"]}])
}

test_known_hook_and_new_fixture_are_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"traits": ["hook"]}, {"traits": ["unseen", "sample"]}])
}
