package doorseal.rules.whitespace_smuggling_test

import data.doorseal.given
import data.doorseal.rules.whitespace_smuggling as rule

test_padded_code_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "conceals", "target": "a.js", "traits": ["padded"]}])
}

test_long_line_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "conceals", "target": "a.js", "traits": ["oversized"]}])
}
