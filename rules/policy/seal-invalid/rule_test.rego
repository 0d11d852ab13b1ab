package doorseal.rules.seal_invalid_test

import data.doorseal.given
import data.doorseal.rules.seal_invalid as rule

_severities(f) := found if {
	found := given.severities(rule.findings) with input as given.facts([object.union({"attrs": {"command": "doorseal seal"}}, f)])
}

test_edited_lock_blocks if {
	_severities({"kind": "seal", "name": "invalid"}) == {"high"}
}

test_seal_of_another_project_blocks if {
	_severities({"kind": "seal", "name": "foreign"}) == {"high"}
}

test_older_seal_is_another_rules_matter if {
	_severities({"kind": "seal", "name": "older"}) == set()
}
