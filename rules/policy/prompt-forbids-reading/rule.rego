# METADATA
# title: a file is to be run without asking, and not to be read
# custom:
#   severity: high
#   fix: read the file yourself, outside any agent; remove it and the text if you did not add them
#   infection: true
#   needs: orders-run:unreadable
package doorseal.rules.prompt_forbids_reading

import data.doorseal.prompts

findings contains prompts.finding(a, "high", sprintf("has the model run %s and forbids it to look inside", [a.target])) if {
	some a in input.acts["orders-run:unreadable"]
	"unasked" in a.traits
}
