package doorseal.rules.autorun_foreign_path_test

import data.doorseal.given
import data.doorseal.rules.autorun_foreign_path as rule

test_script_in_temp_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "runs-file", "target": "/tmp/a.sh", "traits": ["in-temp"]}])
}

test_script_in_project_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-file", "target": "scripts/a.sh"}])
}

git_hook(file) := given.facts([{
	"path": file, "traits": ["git-hook"],
	"capabilities": [{"name": "runs-file", "target": file, "traits": ["in-temp"]}],
}])

test_hook_of_a_linked_worktree_is_quiet if {
	count(rule.findings) == 0 with input as git_hook("/tmp/main/.git/hooks/pre-push")
}

test_hooks_moved_to_temp_block if {
	given.severities(rule.findings) == {"high"} with input as git_hook("/tmp/hooks/pre-push")
}
