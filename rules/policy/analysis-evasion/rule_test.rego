package doorseal.rules.analysis_evasion_test

import data.doorseal.given
import data.doorseal.rules.analysis_evasion as rule

test_locale_check_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.hook([{"name": "evades", "target": "a Russian locale"}])
}

test_plain_script_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-file", "target": "a.sh"}])
}
