package doorseal.rules.service_install_test

import data.doorseal.given
import data.doorseal.rules.service_install as rule

test_systemd_unit_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "writes-persistence", "attrs": {"kind": "service"}}])
}

test_projects_own_git_hook_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "writes-persistence", "attrs": {"kind": "git-hook"}}])
}
