# METADATA
# title: an MCP server is not on the approved list
# description: |
#   A server is known by its whole command line or URL, since whoever writes the config chooses its name.
#   The list is approved_servers in data.yaml.
# custom:
#   severity: high
#   fix: use an approved server, or have this one added to the list
package doorseal.rules.approved_servers

findings contains {"at": server.id, "message": sprintf("the MCP server %s is not approved", [server.name])} if {
	some server in input.having["server"]
	not approved(server)
}

# A helper, so that a missing list approves nothing.
approved(server) if server.value in data.approved_servers
