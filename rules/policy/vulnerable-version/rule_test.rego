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

test_only_a_packages_own_advisories_are_counted if {
	flaw := {"name": "vulnerable", "target": "GHSA-1", "attrs": {"severity": "high"}}
	found := rule.findings with input as given.facts([{"name": "a", "capabilities": [flaw, flaw]}, {"name": "b", "capabilities": [flaw]}])
	{f.message | some f in found} == {"a is affected by GHSA-1 and 1 more", "b is affected by GHSA-1"}
}
