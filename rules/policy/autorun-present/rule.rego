# METADATA
# title: something starts by itself
# custom:
#   severity: low
#   fix: read it once, then approve it with "doorseal seal" so that a change shows
#   needs: startup
package doorseal.rules.autorun_present

import data.doorseal.lib

# One finding a file, at its first such command.
findings contains lib.finding(hooks[0], "low", message(hooks)) if {
	some hooks in lib.groups([[f.path, f] | some f in input.having["startup"]; f.kind == "command"])
	hooks[0].scope == "project"
}

message(hooks) := sprintf("%s runs as soon as the project is opened", [hooks[0].trigger]) if {
	count(hooks) == 1
} else := sprintf("%d commands run as soon as the project is opened", [count(hooks)])
