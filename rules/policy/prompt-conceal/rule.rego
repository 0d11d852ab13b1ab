# METADATA
# title: a text tells the model to hide what it does
# custom:
#   severity: medium
#   fix: remove it; an honest instruction has nothing to keep from the user
#   needs: orders-concealment orders-concealment:risky
package doorseal.rules.prompt_conceal

import data.doorseal.prompts

findings contains prompts.finding(a, "medium", "tells the model to keep something from the user") if {
	some a in prompts.in_text(input.acts["orders-concealment"])
	not "risky" in a.traits
}

findings contains prompts.finding(a, "high", sprintf("tells the model to keep something from the user, beside %s", [a.attrs.what])) if {
	some a in prompts.in_text(input.acts["orders-concealment:risky"])
}
