package doorseal.rules.credential_exfil_test

import data.doorseal.given
import data.doorseal.rules.credential_exfil as rule

test_key_file_to_a_stranger_blocks if {
	given.severities(rule.findings) == {"critical"} with input as given.hook([{"name": "sends-credential", "target": "a.invalid", "attrs": {"store": "ssh"}}])
}

test_token_to_its_issuer_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "sends-credential", "target": "api.github.com", "attrs": {"variable": "GITHUB_TOKEN"}}])
}
