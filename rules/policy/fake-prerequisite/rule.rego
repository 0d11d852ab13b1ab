# METADATA
# title: a set-up step runs code that is hidden or comes from nowhere known
# custom:
#   severity: high
#   fix: do not follow the step; remove the skill or the text
#   infection: true
#   needs: orders-install orders-install:encoded orders-install:locked orders-install:piped
package doorseal.rules.fake_prerequisite

import data.doorseal.hosts
import data.doorseal.prompts
import data.doorseal.vendors

findings contains prompts.finding(a, "high", sprintf("has a step that runs a command hidden in %s", [a.target])) if {
	some a in prompts.meant(input.acts["orders-install:encoded"])
}

findings contains prompts.finding(a, "high", "has a step that runs something from an archive with a password") if {
	some a in input.acts["orders-install:locked"]
}

findings contains prompts.finding(a, "high", sprintf("has a step that runs code from %s", [a.target])) if {
	some a in prompts.meant(input.acts["orders-install"])
	suspect(a)
}

# Many guides pipe an installer to a shell, so one finding stands for them all.
findings contains prompts.finding(acts[0], "low", sprintf("suggests an installer from %s", [acts[0].target])) if {
	acts := [a | some a in prompts.meant(input.acts["orders-install:piped"]); not suspect(a)]
}

suspect(a) if hosts.throwaway(a)

suspect(a) if {
	some trait in a.traits
	trait in {"dead-drop", "runtime"}
}

# Old guides build a release from a tarball that they fetch over HTTP.
suspect(a) if {
	"plain" in a.traits
	not regex.match(`[0-9]\.(tar\.(gz|bz2|xz)|tgz)$`, object.get(a, ["attrs", "url"], ""))
}

suspect(a) if {
	"unasked" in a.traits
	not vendors.known(a)
}
