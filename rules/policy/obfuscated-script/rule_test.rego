package doorseal.rules.obfuscated_script_test

import data.doorseal.given
import data.doorseal.rules.obfuscated_script as rule

test_obfuscated_script_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "conceals", "target": "a.js", "traits": ["obfuscated"]}])
}

test_minified_script_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "conceals", "target": "a.js", "traits": ["oversized"]}])
}
