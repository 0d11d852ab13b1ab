# METADATA
# title: the seal does not hold
# custom:
#   severity: high
#   fix: restore the lock and its signature from git, or review the config and seal it again
#   needs: seal
package doorseal.rules.seal_invalid

findings contains {"at": f.id, "severity": "high", "message": f.value, "fix": fix} if {
	some f in input.having["seal"]
	fix := sprintf(fixes[f.name], [f.attrs.command])
}

fixes := {
	"invalid": `restore the lock and its signature from git, or review the config with "%s"`,
	"conflict": `settle any other conflicts, then run "%s", which shows what is new and writes both files again`,
	"foreign": `restore this project's seal, or review the config with "%s"; if the folder now holds another project, run "doorseal seal --forget --local"`,
}
