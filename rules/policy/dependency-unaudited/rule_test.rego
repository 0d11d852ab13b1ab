package doorseal.rules.dependency_unaudited_test

import data.doorseal.given
import data.doorseal.rules.dependency_unaudited as rule

test_broken_lockfile_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.facts([{"kind": "audit", "name": "unparseable", "traits": ["unaudited"]}])
}

test_missing_data_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.facts([{"kind": "audit", "name": "no-data", "traits": ["unaudited"]}])
}
