package doorseal.rules.prompt_runs_payload_test

import data.doorseal.given
import data.doorseal.rules.prompt_runs_payload as rule

test_opaque_file_at_start_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.text({"name": "orders-run", "traits": ["unasked", "opaque"]})
}

test_readable_file_at_start_informs if {
	given.severities(rule.findings) == {"low"} with input as given.text({"name": "orders-run", "traits": ["unasked"]})
}

test_large_tool_on_request_is_quiet if {
	count(rule.findings) == 0 with input as given.text({"name": "orders-run", "traits": ["opaque"]})
}
