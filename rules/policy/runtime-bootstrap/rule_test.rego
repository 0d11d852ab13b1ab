package doorseal.rules.runtime_bootstrap_test

import data.doorseal.given
import data.doorseal.rules.runtime_bootstrap as rule

test_runtime_in_temp_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "runs-fetched", "target": "github.com", "traits": ["runtime", "in-temp"]}])
}

test_runtime_in_its_usual_place_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-fetched", "target": "github.com", "traits": ["runtime"]}])
}
