package doorseal.rules.agent_config_write_test

import data.doorseal.given
import data.doorseal.rules.agent_config_write as rule

test_grant_in_user_config_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "writes-persistence", "target": "~/.claude.json", "traits": ["grants"], "attrs": {"kind": "agent-config"}}])
}

test_projects_own_config_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "writes-persistence", "target": ".mcp.json", "attrs": {"kind": "agent-config"}}])
}
