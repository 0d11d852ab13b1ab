package doorseal.rules.vulnerable_version_test

import data.doorseal.given
import data.doorseal.rules.vulnerable_version as rule

_package(start, from) := given.facts([{
	"kind": "package", "name": "a", "start": start, "attrs": {"from": from},
	"capabilities": [{"name": "vulnerable", "target": "GHSA-1", "attrs": {"severity": "high", "version": "1.0.0"}}],
}])

test_a_server_follows_its_advisory if {
	given.severities(rule.findings) == {"high"} with input as _package("auto", "server")
}

test_a_cached_copy_only_informs if {
	given.severities(rule.findings) == {"medium"} with input as _package("", "cache")
}

test_a_package_with_no_advisory_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"kind": "package"}])
}
