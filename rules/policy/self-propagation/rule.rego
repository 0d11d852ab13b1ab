# METADATA
# title: a script spreads itself with the user's tokens
# custom:
#   severity: critical
#   fix: remove it, and check every repository and package that your tokens can write to
#   infection: true
#   needs: lists-holdings publishes writes-persistence
package doorseal.rules.self_propagation

import data.doorseal.lib

findings contains lib.act(a, "critical", sprintf("lists what a token can write to, and publishes a %s", [c.target])) if {
	some a in input.acts["lists-holdings"]
	lib.unattended(a.fact)
	some c in lib.beside(a)
	c.name == "publishes"
}

findings contains lib.act(a, "high", sprintf("publishes a %s", [a.target])) if {
	some a in input.acts["publishes"]
	a.target in {"package", "repository"}
	unprompted(a.fact)
}

findings contains lib.act(a, "critical", "registers this machine as a CI runner") if {
	some a in input.acts["writes-persistence"]
	a.attrs.kind == "ci-runner"
	lib.unattended(a.fact)
}

findings contains lib.act(a, "high", sprintf("writes %s, and pushes", [a.target])) if {
	some a in input.acts["writes-persistence"]
	a.attrs.kind in {"workflow", "agent-config"}
	unprompted(a.fact)
	some c in lib.beside(a)
	c.name == "publishes"
}

unprompted(f) if "startup" in f.traits

unprompted(f) if f.start == "install"
