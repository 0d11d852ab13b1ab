# METADATA
# title: an agent or an MCP server has a known vulnerability
# custom:
#   severity: medium
#   fix: change to a version that the advisory does not list
#   needs: vulnerable
package doorseal.rules.vulnerable_version

import data.doorseal.lib

findings contains {"at": a.id, "severity": severity(a), "message": message(a, count(acts) - 1), "fix": fix(a.fact)} if {
	some acts in lib.groups([[each.fact.id, each] | some each in input.acts["vulnerable"]])
	some a in acts
}

message(a, more) := trim_suffix(sprintf("%s is affected by %s%s: %s", [name, a.target, others, object.get(a.attrs, "summary", "")]), ": ") if {
	name := trim_space(concat(" ", [a.fact.name, object.get(a.attrs, "version", "")]))
	others := object.get({0: ""}, more, sprintf(" and %d more", [more]))
}

severity(a) := a.attrs.severity if {
	started(a.fact)
	not "supporting" in a.traits
	not "sample" in a.fact.traits
} else := "low" if {
	a.attrs.severity == "low"
} else := "medium"

started(f) if lib.unattended(f)

started(f) if f.attrs.from == "installed"

fix(f) := sprintf("clear the cache of %s, so that it fetches a newer version", [f.tool]) if {
	f.attrs.from == "cache"
} else := sprintf("upgrade to %s or later", [f.attrs.fixed]) if {
	f.attrs.fixed
} else := "change to a version that the advisory does not list"
