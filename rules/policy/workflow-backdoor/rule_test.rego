package doorseal.rules.workflow_backdoor_test

import data.doorseal.given
import data.doorseal.rules.workflow_backdoor as rule

_step(traits) := given.facts([{"start": "ci", "traits": traits, "attrs": {"text": "github.event.issue.body"}}])

test_own_runner_blocks if {
	given.severities(rule.findings) == {"high"} with input as _step(["injectable", "self-hosted"])
}

test_own_runner_alone_is_quiet if {
	count(rule.findings) == 0 with input as _step(["self-hosted"])
}
