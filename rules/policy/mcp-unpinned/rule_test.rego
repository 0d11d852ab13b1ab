package doorseal.rules.mcp_unpinned_test

import data.doorseal.given
import data.doorseal.rules.mcp_unpinned as rule

test_unpinned_server_is_noted if {
	given.severities(rule.findings) == {"low"} with input as given.facts([{"kind": "server", "capabilities": [{"name": "runs-package", "target": "a", "traits": ["unpinned"]}]}])
}

test_pinned_server_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"kind": "server", "capabilities": [{"name": "runs-package", "target": "a"}]}])
}

_server(path) := {"kind": "server", "path": path, "capabilities": [{"name": "runs-package", "target": "a", "traits": ["unpinned"], "attrs": {"ecosystem": "npm"}}]}

_seen(version) := {"kind": "package", "path": "one.json", "name": "a", "traits": ["unpinned"], "attrs": {"ecosystem": "npm", "seen": version}}

test_each_file_has_one_finding_and_its_own_version if {
	found := rule.findings with input as given.facts([_server("one.json"), _server("two.json"), _server("one.json"), _seen("1.0.0"), _seen("2.0.0")])
	sort([split(f.fix, ",")[0] | some f in found]) == ["write a@1.0.0", "write a@VERSION"]
}
