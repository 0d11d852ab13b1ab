package doorseal.rules.dead_drop_command_test

import data.doorseal.given
import data.doorseal.rules.dead_drop_command as rule

test_code_from_a_search_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "runs-fetched", "target": "api.github.com", "traits": ["dead-drop"]}])
}

test_search_alone_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "fetches", "target": "api.github.com"}])
}
