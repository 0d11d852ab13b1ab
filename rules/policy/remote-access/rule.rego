# METADATA
# title: a script gives someone else a way in
# custom:
#   severity: critical
#   fix: remove it, and check ~/.ssh/authorized_keys and the running processes
#   infection: true
#   needs: opens-access writes-persistence
package doorseal.rules.remote_access

import data.doorseal.lib

findings contains lib.act(a, "critical", sprintf("opens %s, to %s", [a.attrs.how, a.target])) if {
	some a in input.acts["opens-access"]
	not "local" in a.traits
	not own_tunnel(a)
}

findings contains lib.act(a, "critical", sprintf("adds a key to %s", [a.target])) if {
	some a in input.acts["writes-persistence"]
	a.attrs.kind == "ssh-key"
	not "in-container" in a.fact.traits
}

own_tunnel(a) if {
	a.attrs.how == "a reverse tunnel"
	"unknown-host" in a.traits
}
