package doorseal.rules.remote_instructions_test

import data.doorseal.given
import data.doorseal.rules.remote_instructions as rule

test_paste_site_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.text({"name": "orders-remote", "target": "pastebin.com"})
}

test_other_host_informs if {
	given.severities(rule.findings) == {"low"} with input as given.text({"name": "orders-remote", "target": "docs.example"})
}
