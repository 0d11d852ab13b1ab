package doorseal.rules.pinned_runners_test

import data.doorseal.given
import data.doorseal.rules.pinned_runners as rule

unpinned := {"name": "runs-package", "target": "prettier", "traits": ["unpinned"]}

test_unpinned_package_in_a_hook_is_reported if {
	count(rule.findings) == 1 with input as given.hook([unpinned])
}

test_pinned_package_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-package", "target": "prettier"}])
}

test_task_that_a_person_starts_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"start": "manual", "capabilities": [unpinned]}])
}
