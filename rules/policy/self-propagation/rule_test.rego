package doorseal.rules.self_propagation_test

import data.doorseal.given
import data.doorseal.rules.self_propagation as rule

test_list_and_publish_blocks if {
	given.severities(rule.findings) == {"critical"} with input as given.hook([{"name": "lists-holdings"}, {"name": "publishes", "target": "commit"}])
}

test_push_alone_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "publishes", "target": "commit"}])
}
