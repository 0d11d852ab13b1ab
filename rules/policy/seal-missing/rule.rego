# METADATA
# title: a seal is missing
# custom:
#   severity: high
#   fix: restore the lock and its signature, or review the config and seal it
#   needs: seal
package doorseal.rules.seal_missing

findings contains {"at": f.id, "severity": answer.severity, "message": f.value, "fix": sprintf(answer.fix, [f.attrs.command])} if {
	some f in input.having["seal"]
	answer := answers[f.name]
}

answers := {
	"deleted": {"severity": "high", "fix": `restore doorseal.lock and its signature from git, or review the config with "%[1]s"; "%[1]s --forget" ends a seal on purpose`},
	"required": {"severity": "high", "fix": `review and approve the config with "%s"`},
	"predates": {"severity": "medium", "fix": `merge or check out a sealed commit, or review this one with "%s"`},
}
