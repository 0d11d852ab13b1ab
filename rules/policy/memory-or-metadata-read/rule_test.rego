package doorseal.rules.memory_or_metadata_read_test

import data.doorseal.given
import data.doorseal.rules.memory_or_metadata_read as rule

test_memory_read_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "reads-memory"}])
}

test_other_store_is_another_rules_matter if {
	count(rule.findings) == 0 with input as given.hook([{"name": "reads-credential", "target": "aws"}])
}
