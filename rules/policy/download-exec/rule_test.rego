package doorseal.rules.download_exec_test

import data.doorseal.given
import data.doorseal.rules.download_exec as rule

test_unknown_host_blocks if {
	given.severities(rule.findings) == {"high"} with input as given.hook([{"name": "runs-fetched", "target": "a.invalid", "attrs": {"url": "https://a.invalid/x"}}])
}

test_vendors_installer_informs if {
	given.severities(rule.findings) == {"medium"} with input as given.hook([{"name": "runs-fetched", "target": "astral.sh", "attrs": {"url": "https://astral.sh/uv/install.sh"}}])
}

test_download_alone_is_quiet if {
	count(rule.findings) == 0 with input as given.hook([{"name": "fetches", "target": "a.invalid"}])
}
