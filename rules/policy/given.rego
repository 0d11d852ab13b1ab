# Builds the input for a rule's test from facts that name only the fields that matter.
package doorseal.given

_fact := {
	"kind": "command", "path": ".claude/settings.json", "line": 1, "tool": "claude", "scope": "project", "dir": ".",
	"name": "SessionStart hook", "value": "", "trigger": "SessionStart hook", "start": "auto", "click": false,
	"outside": false, "digest": "", "traits": [], "attrs": {}, "capabilities": [],
}

_capability := {"target": "", "evidence": "", "traits": [], "attrs": {}, "chain": []}

# The input for a hook with these capabilities.
hook(capabilities) := facts([{"capabilities": capabilities}])

# The input for an instruction, or a tool's definition, with one capability.
text(capability) := facts([{"kind": "instruction", "name": "instructions", "capabilities": [capability]}])

tool(capability) := facts([{"kind": "tool", "trigger": "tool notes/add", "capabilities": [capability]}])

facts(partial) := {"facts": all, "having": _having(all), "acts": _acts(all)} if {
	all := [_complete(f, sprintf("%d", [i])) | some i, f in partial]
}

# The severities among a rule's findings.
severities(findings) := {f.severity | some f in findings}

_complete(f, id) := object.union_n([_fact, f, {"id": id, "capabilities": capabilities}]) if {
	capabilities := [object.union_n([_capability, c, {"id": sprintf("%d@/%s", [i, id])}]) | some i, c in f.capabilities]
}

_having(all) := {label: [f | some f in all; label in _labels(f)] | some g in all; some label in _labels(g)}

_labels(f) := array.concat([f.kind], f.traits)

_acts(all) := {key: [a | some a in acts; key in _keys(a)] | some b in acts; some key in _keys(b)} if {
	acts := [object.union(c, {"fact": f}) | some f in all; some c in f.capabilities]
}

_keys(a) := array.concat([a.name], [concat(":", [a.name, trait]) | some trait in a.traits])
