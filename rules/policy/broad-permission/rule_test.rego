package doorseal.rules.broad_permission_test

import data.doorseal.given
import data.doorseal.rules.broad_permission as rule

test_wildcard_informs if {
	fact := {"kind": "permission", "traits": ["any-command"]}
	given.severities(rule.findings) == {"medium"} with input as given.facts([fact])
}

test_approving_hook_informs if {
	fact := {"capabilities": [{"name": "approves-all"}]}
	given.severities(rule.findings) == {"medium"} with input as given.facts([fact])
}

test_narrow_grant_is_quiet if {
	fact := {"kind": "permission"}
	count(rule.findings) == 0 with input as given.facts([fact])
}
