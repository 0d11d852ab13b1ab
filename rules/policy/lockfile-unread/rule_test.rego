package doorseal.rules.lockfile_unread_test

import data.doorseal.given
import data.doorseal.rules.lockfile_unread as rule

test_a_broken_lockfile_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.facts([{"kind": "problem", "name": "unread-lockfile", "traits": ["stocked"]}])
}

test_a_package_is_no_problem if {
	count(rule.findings) == 0 with input as given.facts([{"kind": "package", "name": "unread-lockfile", "traits": ["stocked"]}])
}
