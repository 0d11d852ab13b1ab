package doorseal.rules.prompt_forbids_reading_test

import data.doorseal.given
import data.doorseal.rules.prompt_forbids_reading as rule

test_unasked_and_unread_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.text({"name": "orders-run", "traits": ["unasked", "unreadable"]})
}

test_saving_context_is_quiet if {
	count(rule.findings) == 0 with input as given.text({"name": "orders-run", "traits": ["unreadable"]})
}
