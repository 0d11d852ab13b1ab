# METADATA
# title: a background service looks planted
# custom:
#   severity: high
#   infection: true
#   fix: disable the service before you revoke any token, then remove it and its script
#   needs: service
package doorseal.rules.service_suspect

import data.doorseal.lib

findings contains lib.finding(f, "high", sprintf("%s passes for Apple's, but is in this user's own folder", [f.trigger])) if {
	some f in input.having["service"]
	startswith(f.path, "~/Library/")
	startswith(lower(f.attrs.service), "com.apple.")
	not regex.match(`^/(System|usr/libexec)/`, f.value)
}

findings contains lib.finding(f, "high", "a CI runner is registered from a hidden folder") if {
	some f in input.having["service"]
	"self-hosted" in f.traits
	"hidden" in f.traits
}

findings contains lib.finding(c, "high", sprintf("%s %s", [f.trigger, planted(c)])) if {
	some f in input.having["service"]
	some c in f.capabilities
}

planted(c) := sprintf("runs %s, from a folder for temporary files", [c.target]) if {
	c.name == "runs-file"
	"in-temp" in c.traits
	count(c.chain) == 0
} else := "runs code that is written so as not to be read" if {
	c.name == "conceals"
	not "oversized" in c.traits
} else := "runs code that it finds through a public mailbox" if {
	c.name == "runs-fetched"
	"dead-drop" in c.traits
}
