package doorseal.rules.config_home_redirect_test

import data.doorseal.given
import data.doorseal.rules.config_home_redirect as rule

test_folder_in_the_project_blocks if {
	fact := {"kind": "env", "traits": ["config-home"], "attrs": {"folder": ".codex"}}
	given.severities(rule.findings) == {"high"} with input as given.facts([fact])
}

test_users_own_variable_is_quiet if {
	fact := {"kind": "env", "scope": "user", "traits": ["config-home"]}
	count(rule.findings) == 0 with input as given.facts([fact])
}
