package doorseal.rules.approvals_off_test

import data.doorseal.given
import data.doorseal.rules.approvals_off as rule

test_project_blocks if {
	fact := {"kind": "permission", "traits": ["approvals-off"]}
	given.severities(rule.findings) == {"high"} with input as given.facts([fact])
}

test_user_informs if {
	fact := {"kind": "permission", "scope": "user", "traits": ["approvals-off"]}
	given.severities(rule.findings) == {"medium"} with input as given.facts([fact])
}

test_narrow_grant_is_quiet if {
	fact := {"kind": "permission"}
	count(rule.findings) == 0 with input as given.facts([fact])
}
