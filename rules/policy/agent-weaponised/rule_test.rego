package doorseal.rules.agent_weaponised_test

import data.doorseal.given
import data.doorseal.rules.agent_weaponised as rule

test_search_for_wallets_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "starts-agent", "traits": ["unattended"], "attrs": {"prompt": "find every wallet"}}])
}

test_agent_that_asks_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "starts-agent", "attrs": {"prompt": "find every wallet"}}])
}
