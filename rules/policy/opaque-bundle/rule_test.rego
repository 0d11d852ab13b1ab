package doorseal.rules.opaque_bundle_test

import data.doorseal.given
import data.doorseal.rules.opaque_bundle as rule

test_used_bytecode_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.facts([{"kind": "script", "traits": ["opaque-bundle"], "attrs": {"form": "bytecode"}}])
}

test_unused_archive_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"kind": "script", "attrs": {"form": "an archive"}}])
}
