package doorseal.rules.seal_missing_test

import data.doorseal.given
import data.doorseal.rules.seal_missing as rule

_severities(f) := found if {
	found := given.severities(rule.findings) with input as given.facts([object.union({"attrs": {"command": "doorseal seal"}}, f)])
}

test_deleted_seal_blocks if {
	_severities({"kind": "seal", "name": "deleted"}) == {"high"}
}

test_required_seal_blocks if {
	_severities({"kind": "seal", "name": "required"}) == {"high"}
}

test_commit_from_before_the_seal_informs if {
	_severities({"kind": "seal", "name": "predates"}) == {"medium"}
}
