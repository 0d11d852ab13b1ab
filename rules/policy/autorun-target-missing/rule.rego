# METADATA
# title: a file that starts by itself is not there to be checked
# custom:
#   severity: medium
#   fix: add the file so that it can be read and sealed, or remove the entry
#   needs: runs-file:missing
package doorseal.rules.autorun_target_missing

import data.doorseal.lib

# One finding a config file, at the first such command.
findings contains lib.act(acts[0], "medium", message(acts)) if {
	some acts in lib.groups([[a.fact.path, a] | some a in input.acts["runs-file:missing"]; matters(a)])
}

matters(a) if {
	a.fact.start == "auto"
	a.fact.kind in {"command", "server"}
	count(a.chain) == 0
	not "sample" in a.fact.traits
	not regex.match(`^[~/]|(^|/)(dist|build|target|out|bin|node_modules|\.venv|venv|_)/|(^|/)\.env`, a.target)
}

message(acts) := sprintf("runs %s, which is not there to be checked", [acts[0].target]) if {
	count({a.target | some a in acts}) == 1
} else := sprintf("runs %s, one of several files that are not there to be checked", [acts[0].target])
