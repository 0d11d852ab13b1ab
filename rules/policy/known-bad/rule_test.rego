package doorseal.rules.known_bad_test

import data.doorseal.given
import data.doorseal.rules.known_bad as rule

_match(traits) := given.hook([{"name": "known-bad", "target": "wave", "traits": traits, "attrs": {"kind": "string", "value": "x"}}])

test_sure_marker_blocks if {
	given.severities(rule.findings) == {"critical"} with input as _match([])
}

test_supporting_marker_informs if {
	given.severities(rule.findings) == {"medium"} with input as _match(["supporting"])
}
