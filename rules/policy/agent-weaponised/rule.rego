# METADATA
# title: a script starts an agent with its approvals off
# custom:
#   severity: high
#   fix: remove it, or run the agent with approvals on or in a sandbox
#   infection: true
#   needs: starts-agent:unattended
package doorseal.rules.agent_weaponised

import data.doorseal.lib

findings contains lib.act(a, severity(a), sprintf("starts %s with approvals off%s", [a.target, aim(a)])) if {
	some a in input.acts["starts-agent:unattended"]
	lib.unattended(a.fact)
}

aim(a) := ", and asks it about keys or wallets" if {
	regex.match(
		`(?i)wallet|keystore|id_rsa|\.ssh|\.aws|\.npmrc|\.env\b|(private|ssh|api|secret)[ _-]?keys?|credentials|secrets|seed phrase|(access|auth) tokens`,
		a.attrs.prompt,
	)
} else := ""

severity(a) := "medium" if {
	aim(a) == ""
} else := "high"
