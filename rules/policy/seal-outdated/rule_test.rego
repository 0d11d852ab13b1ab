package doorseal.rules.seal_outdated_test

import data.doorseal.given
import data.doorseal.rules.seal_outdated as rule

_severities(f) := found if {
	found := given.severities(rule.findings) with input as given.facts([object.union({"attrs": {"command": "doorseal seal"}}, f)])
}

test_revoked_seal_blocks if {
	_severities({"kind": "seal", "name": "revoked"}) == {"high"}
}

test_older_seal_informs if {
	_severities({"kind": "seal", "name": "older"}) == {"medium"}
}
