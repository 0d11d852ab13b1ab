# METADATA
# title: a script takes credentials from another process or from the cloud's metadata service
# custom:
#   severity: high
#   fix: remove it, unless this machine's identity is meant to be used here
#   infection: true
#   needs: reads-credential reads-memory
package doorseal.rules.memory_or_metadata_read

import data.doorseal.lib

findings contains lib.act(a, "high", "reads another process's memory") if {
	some a in input.acts["reads-memory"]
}

findings contains lib.act(a, "medium", "asks the cloud's metadata service for credentials") if {
	some a in input.acts["reads-credential"]
	a.target == "cloud-metadata"
}
