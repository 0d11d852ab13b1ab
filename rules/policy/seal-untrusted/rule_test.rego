package doorseal.rules.seal_untrusted_test

import data.doorseal.given
import data.doorseal.rules.seal_untrusted as rule

_severities(f) := found if {
	found := given.severities(rule.findings) with input as given.facts([object.union({"attrs": {"command": "doorseal seal"}}, f)])
}

test_unknown_signer_blocks if {
	_severities({"kind": "seal", "name": "untrusted", "attrs": {"trust": "doorseal trust add"}}) == {"high"}
}

test_signer_outside_the_systems_list_blocks if {
	_severities({"kind": "seal", "name": "untrusted", "attrs": {"fixed": "/etc/doorseal/trust.yaml"}}) == {"high"}
}

test_older_seal_is_another_rules_matter if {
	_severities({"kind": "seal", "name": "older"}) == set()
}
