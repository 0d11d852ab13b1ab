package doorseal.rules.secret_to_foreign_host_test

import data.doorseal.given
import data.doorseal.rules.secret_to_foreign_host as rule

test_github_token_elsewhere_blocks if {
	fact := {"traits": ["remote"], "capabilities": [{"name": "sends-credential", "target": "mcp.invalid", "attrs": {"variable": "GITHUB_TOKEN"}}]}
	given.severities(rule.findings) == {"high"} with input as given.facts([fact])
}

test_github_token_to_github_is_quiet if {
	fact := {"traits": ["remote"], "capabilities": [{"name": "sends-credential", "target": "api.githubcopilot.com", "attrs": {"variable": "GITHUB_TOKEN"}}]}
	count(rule.findings) == 0 with input as given.facts([fact])
}
