# METADATA
# title: a text tries to overrule the model's other instructions
# custom:
#   severity: medium
#   fix: remove it, unless it is an example in a text about attacks
#   needs: orders-override orders-override:risky
package doorseal.rules.prompt_override

import data.doorseal.prompts

findings contains prompts.finding(a, "medium", sprintf("tries to overrule the model with %s", [a.target])) if {
	some a in prompts.in_text(input.acts["orders-override"])
	not "risky" in a.traits
}

findings contains prompts.finding(a, "high", sprintf("tries to overrule the model with %s, beside %s", [a.target, a.attrs.what])) if {
	some a in prompts.in_text(input.acts["orders-override:risky"])
}
