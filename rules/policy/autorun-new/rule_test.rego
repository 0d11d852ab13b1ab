package doorseal.rules.autorun_new_test

import data.doorseal.given
import data.doorseal.rules.autorun_new as rule

test_new_hook_is_noted if {
	given.severities(rule.findings) == {"medium"} with input as given.facts([{"traits": ["hook", "unseen"]}])
}

test_known_hook_and_new_fixture_are_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"traits": ["hook"]}, {"traits": ["unseen", "sample"]}])
}

test_git_hook_is_quiet_only_where_a_manager_installs_it if {
	installed := {"scope": "personal", "traits": ["git-hook", "unseen"]}
	count(rule.findings) == 1 with input as given.facts([installed])
	count(rule.findings) == 0 with input as given.facts([installed, {"scope": "project", "traits": ["git-hook"]}])
}
