# METADATA
# title: the seal is not the newest
# custom:
#   severity: medium
#   fix: update to the newest seal
#   needs: seal
package doorseal.rules.seal_outdated

findings contains {"at": f.id, "severity": "high", "message": f.value, "fix": fix} if {
	some f in input.having["seal"]
	f.name == "revoked"
	fix := sprintf(`update to a commit with a newer seal, or review this one with "%s"`, [f.attrs.command])
}

findings contains {"at": f.id, "severity": "medium", "message": f.value, "fix": fix} if {
	some f in input.having["seal"]
	f.name == "older"
	fix := `on an old branch this is expected; to make older seals block, run "doorseal trust revoke"`
}

findings contains {"at": f.id, "severity": "medium", "message": message, "fix": fix} if {
	some f in input.having["seal"]
	f.name == "narrower"
	message := sprintf(`%s: run "%s" again`, [f.value, f.attrs.command])
	fix := sprintf(`review and approve the rest with "%s"`, [f.attrs.command])
}
