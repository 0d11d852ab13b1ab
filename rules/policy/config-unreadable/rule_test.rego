package doorseal.rules.config_unreadable_test

import data.doorseal.given
import data.doorseal.rules.config_unreadable as rule

test_unparseable_file_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.facts([{"kind": "problem", "name": "unparseable"}])
}

test_link_is_another_rules_matter if {
	count(rule.findings) == 0 with input as given.facts([{"kind": "problem", "name": "link-out"}])
}

test_our_own_fault_blocks_and_is_called_ours if {
	some finding in rule.findings with input as given.facts([{"kind": "problem", "name": "past-limit", "traits": ["fault"]}])
	finding.severity == "high"
	contains(finding.fix, "a fault in doorseal")
}

test_a_limit_is_called_ours if {
	some finding in rule.findings with input as given.facts([{"kind": "problem", "name": "past-limit"}])
	contains(finding.fix, "a limit of doorseal")
}
