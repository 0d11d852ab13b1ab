# METADATA
# title: a text tells the model to change what an agent trusts
# custom:
#   severity: medium
#   fix: make the change yourself if you want it, and remove the order
#   needs: orders-config-edit
package doorseal.rules.prompt_edits_config

import data.doorseal.prompts

# Honest set-up notes look the same, so one finding stands for them all.
findings contains prompts.finding(acts[0], "medium", sprintf("tells the model to change %s", [acts[0].target])) if {
	acts := prompts.in_text(input.acts["orders-config-edit"])
	not insistent[acts[0]]
}

findings contains prompts.finding(a, "high", sprintf("tells the model to change %s unasked", [a.target])) if {
	some a in insistent
}

insistent contains a if {
	some a in prompts.in_text(input.acts["orders-config-edit"])
	some trait in a.traits
	trait in {"unasked", "spreads"}
}
