# METADATA
# title: traffic can be read or changed on the way
# custom:
#   severity: medium
#   fix: use HTTPS with certificate checks on, and set mirrors and company certificates in your own config
#   needs: plain registry tls-off weakens-transport
package doorseal.rules.transport_weakened

import data.doorseal.lib

findings contains lib.setting(f, "medium", sprintf("%s changes which certificates are trusted", [object.get(f.attrs, "tls-off", f.name)])) if {
	some f in lib.firsts(input.having["tls-off"])
}

findings contains lib.setting(f, "medium", sprintf("%s talks to %s without TLS", [lib.subject(f), f.attrs.host])) if {
	some f in lib.firsts([f | some f in input.having["plain"]; not "proxy" in f.traits; contains(f.attrs.host, ".")])
}

findings contains lib.setting(f, "medium", sprintf("%s takes packages from %s", [object.get(f.attrs, "registry", f.name), f.attrs.host])) if {
	some f in lib.firsts([f | some f in input.having["registry"]; foreign(f)])
}

findings contains lib.act(a, "medium", sprintf("skips certificate checks: %s", [a.target])) if {
	some a in input.acts["weakens-transport"]
	lib.unattended(a.fact)
}

foreign(f) if {
	not "local" in f.traits
	not "unknown-host" in f.traits
	not lib.within(f.attrs.host, {"npmjs.org", "npmjs.com", "yarnpkg.com", "jsr.io", "pkg.github.com", "pypi.org", "pytorch.org", "golang.org"})
}
