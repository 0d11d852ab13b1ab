package doorseal.rules.tool_off_pin_test

import data.doorseal.given
import data.doorseal.rules.tool_off_pin as rule

test_changed_definition_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.facts([{"kind": "tool", "traits": ["off-pin"], "attrs": {"pin": "changed"}}])
}

test_other_cached_definition_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"kind": "tool", "traits": ["cached"]}])
}
