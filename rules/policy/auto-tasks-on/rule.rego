# METADATA
# title: folder-open tasks run without asking
# custom:
#   severity: medium
#   fix: remove it, so that the editor asks before a folder starts anything
#   needs: auto-tasks
package doorseal.rules.auto_tasks_on

import data.doorseal.lib

findings contains lib.finding(f, "medium", sprintf("%s is %s, so opening a folder can start commands unasked", [f.name, f.value])) if {
	some f in lib.firsts(input.having["auto-tasks"])
}
