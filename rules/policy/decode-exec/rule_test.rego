package doorseal.rules.decode_exec_test

import data.doorseal.given
import data.doorseal.rules.decode_exec as rule

test_decoded_code_blocks if {
	given.severities(rule.findings) == {"critical"} with input as given.hook([{"name": "runs-decoded", "target": "base64"}])
}

test_plain_script_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-file", "target": "a.sh"}])
}
