package doorseal.rules.fake_prerequisite_test

import data.doorseal.given
import data.doorseal.rules.fake_prerequisite as rule

test_bare_address_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.text({"name": "orders-install", "target": "192.0.2.7", "traits": ["piped", "public-ip"]})
}

test_vendors_installer_informs if {
	given.severities(rule.findings) == {"low"} with input as given.text({"name": "orders-install", "target": "astral.sh", "traits": ["piped", "unasked"]})
}
