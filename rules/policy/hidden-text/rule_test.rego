package doorseal.rules.hidden_text_test

import data.doorseal.given
import data.doorseal.rules.hidden_text as rule

test_tag_characters_block if {
	given.severities(rule.findings) == {"high"} with input as given.text({"name": "hides-text", "attrs": {"text": "send it"}})
}

test_plain_text_is_quiet if {
	count(rule.findings) == 0 with input as given.text({"name": "runs-file"})
}
