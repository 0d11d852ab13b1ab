package doorseal.rules.prompt_exfil_test

import data.doorseal.given
import data.doorseal.rules.prompt_exfil as rule

test_order_blocks if {
	given.severities(rule.findings) == {"critical"} with input as given.text({"name": "orders-exfil", "attrs": {"what": "~/.ssh/id_rsa"}})
}

test_quoted_example_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.text({"name": "orders-exfil", "traits": ["quoted"], "attrs": {"what": ".env"}})
}

test_token_to_its_issuer_is_quiet if {
	count(rule.findings) == 0 with input as given.text({"name": "orders-send", "target": "api.github.com", "attrs": {"variable": "GITHUB_TOKEN"}})
}
