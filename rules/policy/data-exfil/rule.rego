# METADATA
# title: the user's work is sent to a remote host
# custom:
#   severity: high
#   fix: remove it, unless everyone who opens this project has agreed to send their work there
#   needs: sends-data
package doorseal.rules.data_exfil

import data.doorseal.lib

findings contains lib.act(a, severity(a), sprintf("sends %s to %s", [a.attrs.what, a.target])) if {
	some a in input.acts["sends-data"]
	a.fact.start in {"auto", "install"}
	a.fact.kind != "instruction"
	not "local" in a.traits
	not "unknown-host" in a.traits
	not lib.within(a.target, {"github.com", "gitlab.com"})
}

severity(a) := "medium" if {
	lib.within(a.target, {
		"anthropic.com", "openai.com", "googleapis.com", "openrouter.ai", "elevenlabs.io", "slack.com", "discord.com",
		"telegram.org", "ntfy.sh", "pushover.net", "langfuse.com", "langchain.com", "braintrust.dev",
	})
} else := "medium" if {
	not lib.from_strangers(a.fact)
	not "public-ip" in a.traits
	a.attrs.what != "personal files"
} else := "high"
