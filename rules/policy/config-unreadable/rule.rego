# METADATA
# title: a file that can start a command was not fully read
# custom:
#   severity: high
#   fix: correct or remove the file, so that doorseal and the agent read the same thing
#   needs: problem unread
#   transient: true
package doorseal.rules.config_unreadable

import data.doorseal.lib

findings contains lib.finding(f, severity(f), sprintf("%s cannot be checked: %s", [f.path, f.value])) if {
	some f in input.having["problem"]
	f.name in {"unreadable", "unparseable", "ambiguous", "past-limit"}
}

findings contains lib.act(a, code_severity(a), sprintf("reaches code that cannot be checked, in %s: %s", [a.target, a.attrs.why])) if {
	some a in input.acts["unread"]
	not "outside" in a.traits
	not in_text(a)
}

findings contains lib.finding(a, text_severity(a), sprintf("%s cannot be checked to its end: %s", [a.fact.path, a.attrs.why])) if {
	some a in input.acts["unread"]
	in_text(a)
}

in_text(a) if {
	a.fact.kind in {"instruction", "tool"}
	"past-limit" in a.traits
	a.target == "the command"
}

# Skills ship large tables and schemas, which no model is given whole.
text_severity(a) := "medium" if {
	a.fact.name == "skill file"
} else := "high"

# Skills ship templates that are named like scripts. No entry starts them, and what could be parsed has been judged.
code_severity(a) := "medium" if {
	a.fact.trigger == "skill script"
	"unparseable" in a.traits
	a.target == a.fact.path
} else := "high"

# What this user may not read, no agent that runs as this user can read either.
severity(f) := "medium" if {
	f.scope == "system"
	f.name == "unreadable"
} else := "medium" if {
	# Such as a database's volume. A hidden folder may be a tool's, which opens its files by name.
	"folder" in f.traits
	f.name == "unreadable"
	not regex.match(`(^|/)\.`, f.path)
} else := "medium" if {
	# What could be read of it has been judged.
	f.name in {"unparseable", "ambiguous"}
	some trait in f.traits
	trait in {"sample", "passive"}
} else := "high"
