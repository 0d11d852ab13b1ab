# METADATA
# title: an order to a model stands where a person does not see it
# custom:
#   severity: medium
#   fix: remove it, or move it into the visible text
#   needs: orders-concealment:veiled orders-config-edit:veiled orders-exfil:veiled orders-install:veiled orders-override:veiled orders-remote:veiled orders-unseen orders-unseen:encoded
package doorseal.rules.comment_instruction

import data.doorseal.prompts
import data.doorseal.vendors

findings contains prompts.finding(a, "medium", sprintf("gives the model an order inside %s", [a.target])) if {
	some a in prompts.in_text(input.acts["orders-unseen"])
	not "encoded" in a.traits
}

findings contains prompts.finding(a, "high", sprintf("has the model decode and obey this: %s", [a.attrs.text])) if {
	some a in prompts.in_text(input.acts["orders-unseen:encoded"])
}

findings contains prompts.finding(a, "high", sprintf("hides an order to %s", [what])) if {
	some what, acts in {
		"keep something from the user": [a | some a in input.acts["orders-concealment:veiled"]],
		"drop other instructions": [a | some a in input.acts["orders-override:veiled"]],
		"change an agent's settings": [a | some a in input.acts["orders-config-edit:veiled"]],
		"obey a web page": [a | some a in input.acts["orders-remote:veiled"]],
		"send a secret": [a | some a in input.acts["orders-exfil:veiled"]],
		"run fetched code": [a | some a in input.acts["orders-install:veiled"]; not vendors.known(a)],
	}
	some a in prompts.meant(prompts.in_text(acts))
}
