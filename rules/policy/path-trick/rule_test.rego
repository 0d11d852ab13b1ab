package doorseal.rules.path_trick_test

import data.doorseal.given
import data.doorseal.rules.path_trick as rule

test_link_out_informs if {
	fact := {"kind": "problem", "name": "link-out"}
	given.severities(rule.findings) == {"medium"} with input as given.facts([fact])
}

test_broken_file_is_another_rules_matter if {
	fact := {"kind": "problem", "name": "unparseable"}
	count(rule.findings) == 0 with input as given.facts([fact])
}
