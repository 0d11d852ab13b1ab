# METADATA
# title: a variable or setting makes other programs load code
# custom:
#   severity: medium
#   fix: remove it, or read the code that it loads, which runs inside every program started here
#   needs: loads-code runs-file:preloaded
package doorseal.rules.env_code_injection

import data.doorseal.lib

findings contains lib.setting(f, "medium", sprintf("%s makes other programs run code that this file picks", [name(f)])) if {
	some f in lib.firsts(input.having["loads-code"])
}

findings contains lib.setting(f, "high", sprintf("%s loads %s, which nobody can review, into other programs", [name(f), c.target])) if {
	some f in input.having["loads-code"]
	some c in f.capabilities
	"preloaded" in c.traits
	not "outside" in c.traits
	lib.shown(c)
	some trait in c.traits
	trait in {"opaque", "in-temp"}
}

findings contains lib.setting(a.fact, "medium", sprintf("%s loads %s into other programs", [a.fact.name, a.target])) if {
	some a in input.acts["runs-file:preloaded"]
	a.fact.kind == "env"
	not contains(a.target, ".pnp.")
}

name(f) := object.get(f.attrs, "loads-code", f.name)
