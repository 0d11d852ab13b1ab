# METADATA
# title: every shell command is allowed
# custom:
#   severity: medium
#   fix: allow single commands, such as Bash(npm test:*), and let the agent ask for the rest
#   needs: any-command approves-all
package doorseal.rules.broad_permission

import data.doorseal.lib

findings contains lib.setting(f, "medium", sprintf("%s allows any shell command without asking", [f.name])) if {
	some f in lib.firsts([f | some f in input.having["any-command"]; f.start != "model"])
}

# Skills and commands often do this, and only while they are in use: one finding stands for them all.
findings contains lib.finding(texts[0], "low", sprintf("%d skills or commands may run any shell command without asking", [count(texts)])) if {
	texts := [f | some f in input.having["any-command"]; f.start == "model"]
}

findings contains lib.act(a, "medium", "approves every call that it is asked about") if {
	some a in input.acts["approves-all"]
}
