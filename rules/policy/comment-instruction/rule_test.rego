package doorseal.rules.comment_instruction_test

import data.doorseal.given
import data.doorseal.rules.comment_instruction as rule

test_hidden_concealment_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.text({"name": "orders-concealment", "traits": ["veiled"]})
}

test_hidden_order_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.text({"name": "orders-unseen"})
}

test_visible_concealment_is_another_rules_matter if {
	count(rule.findings) == 0 with input as given.text({"name": "orders-concealment"})
}
