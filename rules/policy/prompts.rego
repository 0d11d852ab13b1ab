# What the rules about text share.
package doorseal.prompts

import data.doorseal.lib

# A finding about what a text orders. A scanner's own fixtures hold attacks, and only inform.
finding(a, severity, what) := lib.finding(a, _capped(a.fact, severity), sprintf("%s %s", [_subject(a.fact), what]))

_capped(f, severity) := "medium" if {
	severity in {"high", "critical"}
	"sample" in f.traits
	regex.match(`(^|/)(tests?|testdata|[^/]*fixtures?[^/]*)/.+/`, f.path)
} else := severity

_subject(f) := f.trigger if {
	f.kind == "tool"
} else := sprintf("the %s", [f.name]) if {
	f.name in {"skill", "command", "subagent"}
} else := "the text"

# The acts outside tool definitions, where tool-poisoned judges them.
in_text(acts) := [a | some a in acts; a.fact.kind != "tool"]

# The acts that are ordered, and not only shown as a sample or as an attack.
meant(acts) := [a | some a in acts; not "quoted" in a.traits]
