package doorseal.rules.workflow_secret_dump_test

import data.doorseal.given
import data.doorseal.rules.workflow_secret_dump as rule

_step(attrs, traits) := given.facts([{
	"start": "ci", "traits": ["holds-secrets"],
	"capabilities": [{"name": "sends-credential", "target": "a.example", "attrs": attrs, "traits": traits}],
}])

test_dump_blocks if {
	given.severities(rule.findings) == {"high"} with input as _step({"store": "workflow secrets"}, [])
}

test_token_in_header_is_quiet if {
	count(rule.findings) == 0 with input as _step({"variable": "NPM_TOKEN"}, ["in-header"])
}
