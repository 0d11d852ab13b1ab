package doorseal.rules.approved_servers_test

import data.doorseal.given
import data.doorseal.rules.approved_servers as rule

server(value) := given.facts([{"kind": "server", "name": "docs", "value": value}])

test_listed_server_is_quiet if {
	count(rule.findings) == 0 with input as server("https://a.example/mcp") with data.approved_servers as ["https://a.example/mcp"]
}

test_look_alike_is_reported if {
	count(rule.findings) == 1 with input as server("https://a.example/mcp.invalid") with data.approved_servers as ["https://a.example/mcp"]
}
