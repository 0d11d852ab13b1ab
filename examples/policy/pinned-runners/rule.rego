# METADATA
# title: a runner starts whichever version of a package is newest
# description: This covers npx, uvx, docker run and their kin, in hooks, servers and the scripts that they reach.
# custom:
#   severity: high
#   fix: name an exact version, or make the package a dependency of the project
package doorseal.rules.pinned_runners

findings contains {"at": act.id, "message": sprintf("%s runs %s with no fixed version", [act.fact.trigger, act.target])} if {
	some act in input.acts["runs-package:unpinned"]
	act.fact.start in {"auto", "install", "model"}
	act.fact.kind != "instruction"
	not "incidental" in act.fact.traits
}
