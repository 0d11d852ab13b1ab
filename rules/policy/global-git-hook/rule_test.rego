package doorseal.rules.global_git_hook_test

import data.doorseal.given
import data.doorseal.rules.global_git_hook as rule

_writes(kind) := given.hook([{"name": "writes-persistence", "attrs": {"kind": kind}}])

test_project_setting_global_hooks_blocks if {
	given.severities(rule.findings) == {"high"} with input as _writes("global-git-hook")
}

test_own_hooks_are_quiet if {
	count(rule.findings) == 0 with input as _writes("git-hook")
}
