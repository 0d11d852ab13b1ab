package doorseal.rules.throwaway_endpoint_test

import data.doorseal.given
import data.doorseal.rules.throwaway_endpoint as rule

test_request_catcher_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.hook([{"name": "fetches", "target": "webhook.site"}])
}

test_chat_notifier_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "fetches", "target": "hooks.slack.com"}])
}
