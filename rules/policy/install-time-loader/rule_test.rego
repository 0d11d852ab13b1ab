package doorseal.rules.install_time_loader_test

import data.doorseal.given
import data.doorseal.rules.install_time_loader as rule

_test_script(how) := given.facts([{
	"start": "manual", "trigger": "test script", "traits": ["routine"], "attrs": {"task": "test"},
	"capabilities": [{"name": "conceals", "target": "dist/cli.js", "traits": [how]}],
}])

test_obfuscated_test_script_blocks if {
	given.severities(rule.findings) == {"high"} with input as _test_script("obfuscated")
}

test_bundle_is_quiet if {
	count(rule.findings) == 0 with input as _test_script("oversized")
}
