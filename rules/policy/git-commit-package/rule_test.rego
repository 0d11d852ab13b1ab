package doorseal.rules.git_commit_package_test

import data.doorseal.given
import data.doorseal.rules.git_commit_package as rule

test_commit_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.hook([{"name": "runs-package", "target": "github:a/b#1234", "traits": ["from-url"]}])
}

test_registry_package_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "runs-package", "target": "a"}])
}
