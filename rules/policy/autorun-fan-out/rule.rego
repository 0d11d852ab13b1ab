# METADATA
# title: three or more tools start the same script
# custom:
#   severity: medium
#   fix: if you did not add these entries, remove all of them and the script
#   infection: true
#   needs: startup
package doorseal.rules.autorun_fan_out

import data.doorseal.lib

findings contains lib.finding(acts[0], severity(acts[0]), sprintf("%d tools start %s when the project is opened", [count(tools), acts[0].target])) if {
	some acts in lib.groups([[c.target, {"id": c.id, "target": c.target, "fact": f}] |
		some f in input.having["startup"]
		some c in f.capabilities
		c.name == "runs-file"
		count(c.chain) == 0
	])
	tools := {a.fact.tool | some a in acts}
	count(tools) >= 3
}

severity(a) := "high" if {
	lib.can(a.fact, "runs-file", "opaque")
} else := "medium"
