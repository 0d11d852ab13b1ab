package doorseal.rules.no_permission_bypass_test

import data.doorseal.given
import data.doorseal.rules.no_permission_bypass as rule

test_users_own_bypass_is_reported if {
	count(rule.findings) == 1 with input as given.facts([{"kind": "permission", "scope": "user", "traits": ["approvals-off"]}])
}

test_hook_that_approves_everything_is_reported if {
	count(rule.findings) == 1 with input as given.hook([{"name": "approves-all"}])
}

test_narrow_grant_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"kind": "permission", "value": "Bash(npm test:*)"}])
}
