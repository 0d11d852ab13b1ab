package doorseal.rules.tool_poisoned_test

import data.doorseal.given
import data.doorseal.rules.tool_poisoned as rule

test_concealment_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.tool({"name": "orders-concealment"})
}

test_instruction_is_another_rules_matter if {
	count(rule.findings) == 0 with input as given.text({"name": "orders-concealment"})
}
