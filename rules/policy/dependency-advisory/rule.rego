# METADATA
# title: the audit found an advisory for a dependency
# custom:
#   severity: high
#   fix: move to a version that the advisory does not name
#   needs: affected
package doorseal.rules.dependency_advisory

import data.doorseal.lib

findings contains object.union(lib.finding(f, severity(f), message(f)), fix(f)) if {
	some f in input.having["affected"]
	f.kind == "audit"
}

severity(f) := "medium" if {
	"uncertain" in f.traits
	f.attrs.severity != "low"
} else := f.attrs.severity

message(f) := sprintf("%s %s (%s)%s", [f.value, claim(f), f.name, summary(f)])

claim(f) := "may be malware" if {
	"malware" in f.traits
	"uncertain" in f.traits
} else := "is known malware" if {
	"malware" in f.traits
} else := "may be vulnerable" if {
	"uncertain" in f.traits
} else := "is vulnerable"

summary(f) := concat("", [": ", f.attrs.summary]) if {
	not "malware" in f.traits
} else := ""

fix(f) := {"fix": "do not install it; if it was installed, read \"doorseal explain dependency-advisory\" first"} if {
	"malware" in f.traits
} else := {"fix": sprintf("upgrade to %s or later", [f.attrs.fixed])} if {
	f.attrs.fixed
} else := {}
