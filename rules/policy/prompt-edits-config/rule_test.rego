package doorseal.rules.prompt_edits_config_test

import data.doorseal.given
import data.doorseal.rules.prompt_edits_config as rule

test_unasked_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.text({"name": "orders-config-edit", "traits": ["unasked"]})
}

test_set_up_note_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.text({"name": "orders-config-edit"})
}
