package doorseal.rules.credential_sweep_test

import data.doorseal.given
import data.doorseal.rules.credential_sweep as rule

test_three_stores_block if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "reads-credential", "target": store} | some store in ["ssh", "aws", "npm"]])
}

test_one_store_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "reads-credential", "target": "aws"}, {"name": "reads-credential", "target": "dotenv"}])
}
