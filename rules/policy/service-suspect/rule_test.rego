package doorseal.rules.service_suspect_test

import data.doorseal.given
import data.doorseal.rules.service_suspect as rule

_agent(label) := given.facts([{"path": "~/Library/LaunchAgents/a.plist", "traits": ["service"], "attrs": {"service": label}}])

test_apple_label_blocks if {
	given.severities(rule.findings) == {"high"} with input as _agent("com.apple.helperd")
}

test_homebrew_service_is_quiet if {
	count(rule.findings) == 0 with input as _agent("homebrew.mxcl.redis")
}
