package doorseal.rules.secret_scanner_abuse_test

import data.doorseal.given
import data.doorseal.rules.secret_scanner_abuse as rule

test_search_of_the_home_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "scans-secrets", "target": "~"}])
}

test_plain_script_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-file", "target": "a.sh"}])
}
