# METADATA
# title: a workflow runs what a stranger writes
# custom:
#   severity: high
#   fix: pass the text through env and quote it; if you did not add the workflow, remove it and its runner
#   needs: injectable self-hosted
package doorseal.rules.workflow_backdoor

import data.doorseal.lib

findings contains lib.finding(f, severity(f), sprintf("%s pastes %s into its code", [f.trigger, f.attrs.text])) if {
	some f in input.having["injectable"]
}

findings contains lib.finding(c, "high", sprintf("%s evaluates %s on a self-hosted runner", [f.trigger, text])) if {
	some f in input.having["self-hosted"]
	some c in f.capabilities
	c.name == "runs-fetched"
	text := regex.find_n(`github\.event\.[\w.]+`, c.attrs.url, 1)[0]
}

severity(f) := "high" if {
	"self-hosted" in f.traits
} else := "medium"
