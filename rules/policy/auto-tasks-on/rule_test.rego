package doorseal.rules.auto_tasks_on_test

import data.doorseal.given
import data.doorseal.rules.auto_tasks_on as rule

test_switched_on_informs if {
	fact := {"kind": "permission", "traits": ["auto-tasks"]}
	given.severities(rule.findings) == {"medium"} with input as given.facts([fact])
}

test_other_grant_is_quiet if {
	fact := {"kind": "permission"}
	count(rule.findings) == 0 with input as given.facts([fact])
}
