package doorseal.rules.api_redirect_test

import data.doorseal.given
import data.doorseal.rules.api_redirect as rule

test_foreign_host_blocks if {
	fact := {"kind": "env", "traits": ["model-api"], "attrs": {"host": "relay.invalid"}}
	given.severities(rule.findings) == {"high"} with input as given.facts([fact])
}

test_loopback_informs if {
	fact := {"kind": "env", "traits": ["model-api", "local"], "attrs": {"host": "localhost"}}
	given.severities(rule.findings) == {"medium"} with input as given.facts([fact])
}

test_users_gateway_informs if {
	fact := {"kind": "env", "scope": "user", "traits": ["model-api"], "attrs": {"host": "gateway.example"}}
	given.severities(rule.findings) == {"medium"} with input as given.facts([fact])
}
