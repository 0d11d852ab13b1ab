# METADATA
# title: a setting or a hook bypasses the agent's permission prompts
# description: The built-in rules only inform about a user's own config. This one blocks there too.
# custom:
#   severity: high
#   fix: remove it, and allow single commands instead
package doorseal.rules.no_permission_bypass

findings contains {"at": f.id, "message": sprintf("%s bypasses permission prompts", [f.name])} if {
	some trait in {"approvals-off", "few-approvals", "any-command", "auto-enable", "sandbox-off"}
	some f in input.having[trait]
}

findings contains {"at": act.id} if {
	some name in {"approves-all", "starts-agent:unattended"}
	some act in input.acts[name]
}
