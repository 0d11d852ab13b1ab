package doorseal.rules.dependency_advisory_test

import data.doorseal.given
import data.doorseal.rules.dependency_advisory as rule

_audit(traits, attrs) := given.facts([{"kind": "audit", "name": "GHSA-1", "value": "left 1.0.0", "traits": traits, "attrs": attrs}])

test_severity_and_fix_are_the_advisory_s if {
	found := rule.findings with input as _audit(["affected"], {"severity": "high", "summary": "Overflow", "fixed": "1.0.1"})
	found == {{"at": "0", "severity": "high", "message": "left 1.0.0 is vulnerable (GHSA-1): Overflow", "fix": "upgrade to 1.0.1 or later"}}
}

test_uncertain_malware_only_informs if {
	given.severities(rule.findings) == {"medium"} with input as _audit(["affected", "malware", "uncertain"], {"severity": "critical"})
}

test_doubt_does_not_raise_a_low_one if {
	given.severities(rule.findings) == {"low"} with input as _audit(["affected", "uncertain"], {"severity": "low"})
}
