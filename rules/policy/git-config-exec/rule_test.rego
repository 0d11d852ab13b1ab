package doorseal.rules.git_config_exec_test

import data.doorseal.given
import data.doorseal.rules.git_config_exec as rule

_config(key, value) := given.facts([{"scope": "personal", "traits": ["git-config"], "attrs": {"key": key}, "value": value}])

test_monitor_blocks if {
	given.severities(rule.findings) == {"high"} with input as _config("core.fsmonitor", "./x")
}

test_large_file_filter_is_quiet if {
	count(rule.findings) == 0 with input as _config("filter.*.clean", "git-lfs clean -- %f")
}
