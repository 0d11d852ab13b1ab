# METADATA
# title: the seal is by a signer whom you do not trust
# custom:
#   severity: high
#   fix: find out who signed, and trust them only if they may approve what runs on your machine
#   needs: seal
package doorseal.rules.seal_untrusted

findings contains {"at": f.id, "severity": "high", "message": f.value, "fix": fix(f.attrs)} if {
	some f in input.having["seal"]
	f.name == "untrusted"
}

fix(attrs) := sprintf("have it sealed by a signer whom %s names", [attrs.fixed]) if {
	attrs.fixed
} else := sprintf(`review it yourself with "doorseal seal --local", or once a teammate confirms the signer, run: %s`, [attrs.trust])
