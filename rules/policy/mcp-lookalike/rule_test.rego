package doorseal.rules.mcp_lookalike_test

import data.doorseal.given
import data.doorseal.rules.mcp_lookalike as rule

test_dropped_letter_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.facts([{"kind": "server", "capabilities": [{"name": "runs-package", "target": "@playwrigt/mcp", "attrs": {"ecosystem": "npm"}}]}])
}

test_the_real_one_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"kind": "server", "capabilities": [{"name": "runs-package", "target": "@playwright/mcp", "attrs": {"ecosystem": "npm"}}]}])
}

test_an_agent_is_known_from_its_adapter if {
	given.severities(rule.findings) == {"medium"} with input as given.facts([{"kind": "server", "capabilities": [{"name": "runs-package", "target": "@opanai/codex", "attrs": {"ecosystem": "npm"}}]}])
}
