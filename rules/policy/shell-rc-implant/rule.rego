# METADATA
# title: a script plants code in a shell start-up file
# custom:
#   severity: high
#   fix: remove it, and the lines that it added to the start-up file
#   infection: true
#   needs: shuts-down writes-persistence writes-persistence:implant
package doorseal.rules.shell_rc_implant

import data.doorseal.hosts
import data.doorseal.lib

findings contains lib.act(a, severity(a), sprintf("plants code in %s", [a.target])) if {
	some a in input.acts["writes-persistence:implant"]
	a.attrs.kind == "shell-startup"
	not container_set_up(a)
}

findings contains lib.act(a, "high", "shuts the machine down") if {
	some a in input.acts["shuts-down"]
	"shell-startup" in a.fact.traits
}

# A skill's installer runs because the user asked for what it sets up.
severity(a) := "medium" if {
	a.fact.start == "model"
	"launches" in a.traits
} else := "medium" if {
	"in-container" in a.fact.traits
	"downloaded" in a.traits
	not doubtful_source(a)
} else := "high"

doubtful_source(a) if {
	some c in lib.beside(a)
	c.name == "fetches"
	doubtful(c)
}

doubtful(c) if hosts.throwaway(c)

doubtful(c) if "plain" in c.traits

doubtful(c) if "unknown-host" in c.traits

# Installers hook themselves into the shell, and a container's home is its own.
container_set_up(a) if {
	"in-container" in a.fact.traits
	"launches" in a.traits
}

findings contains lib.act(a, "medium", sprintf("writes to %s", [a.target])) if {
	some a in input.acts["writes-persistence"]
	a.attrs.kind == "shell-startup"
	not "implant" in a.traits
	a.fact.start in {"auto", "install"}
	not "in-container" in a.fact.traits
	a.fact.kind != "instruction"
}
