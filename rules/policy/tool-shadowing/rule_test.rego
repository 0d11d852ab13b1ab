package doorseal.rules.tool_shadowing_test

import data.doorseal.given
import data.doorseal.rules.tool_shadowing as rule

test_changed_recipient_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.tool({"name": "alters-tool"})
}

test_look_alike_name_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.tool({"name": "shares-name", "traits": ["look-alike"]})
}
