package doorseal.rules.mcp_unpinned_test

import data.doorseal.given
import data.doorseal.rules.mcp_unpinned as rule

test_unpinned_server_is_noted if {
	given.severities(rule.findings) == {"low"} with input as given.facts([{"kind": "server", "capabilities": [{"name": "runs-package", "target": "a", "traits": ["unpinned"]}]}])
}

test_pinned_server_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"kind": "server", "capabilities": [{"name": "runs-package", "target": "a"}]}])
}
