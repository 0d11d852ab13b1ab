# METADATA
# title: a folder-open task is set not to show itself
# custom:
#   severity: medium
#   fix: remove the task if you did not add it; otherwise let it show its terminal
#   infection: true
#   needs: hidden
package doorseal.rules.autorun_hidden_task

import data.doorseal.lib

findings contains lib.finding(f, severity(f), sprintf("%s runs out of sight%s", [f.trigger, reason(f)])) if {
	some f in input.having["hidden"]
	f.start == "auto"
}

reason(f) := ", and starts code that nobody can review" if {
	lib.can(f, "runs-file", "opaque")
} else := ", and downloads" if {
	some c in f.capabilities
	c.name == "fetches"
	not "local" in c.traits
	lib.shown(c)
} else := ""

severity(f) := "medium" if {
	reason(f) == ""
} else := "high"
