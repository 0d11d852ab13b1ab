package doorseal.rules.mcp_auto_enable_test

import data.doorseal.given
import data.doorseal.rules.mcp_auto_enable as rule

test_blanket_approval_informs if {
	fact := {"kind": "permission", "traits": ["auto-enable"]}
	given.severities(rule.findings) == {"medium"} with input as given.facts([fact])
}

test_other_grant_is_quiet if {
	fact := {"kind": "permission"}
	count(rule.findings) == 0 with input as given.facts([fact])
}
