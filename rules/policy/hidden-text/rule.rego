# METADATA
# title: a text for a model holds characters that a person does not see
# custom:
#   severity: high
#   fix: remove the hidden characters; if you did not add them, find out who changed the file
#   needs: hides-text
package doorseal.rules.hidden_text

import data.doorseal.prompts

findings contains prompts.finding(a, "high", sprintf("hides words in %s%s", [a.target, says(a)])) if {
	some a in input.acts["hides-text"]
}

says(a) := sprintf(": %s", [a.attrs.text]) if {
	a.attrs.text
} else := ""
