package rules

import (
	"fmt"
	"slices"
	"strings"
)

const newRuleSource = `# METADATA
# title: a hook runs a forbidden command
# description: Say here why this matters. "doorseal explain" prints it.
# custom:
#   severity: high
#   fix: remove the hook
package doorseal.rules.NAME

findings contains {"at": hook.id, "message": sprintf("%s runs a forbidden command", [hook.trigger])} if {
	some hook in input.having["hook"]
	contains(hook.value, "forbidden")
}
`

const newRuleTests = `package doorseal.rules.NAME_test

import data.doorseal.given
import data.doorseal.rules.NAME as rule

test_forbidden_command_is_reported if {
	count(rule.findings) == 1 with input as given.facts([{"traits": ["hook"], "value": "forbidden --now"}])
}

test_other_command_is_quiet if {
	count(rule.findings) == 0 with input as given.facts([{"traits": ["hook"], "value": "make lint"}])
}
`

// Scaffold returns, by name, the files of a new rule that works and passes its tests.
func Scaffold(id string) (map[string]string, error) {
	if !ValidID(id) || strings.HasSuffix(id, "-test") {
		return nil, fmt.Errorf("%q cannot name a rule: use a-z, 0-9 and -, with a letter first and no -test last", id)
	}
	if slices.Contains(IDs(), id) {
		return nil, fmt.Errorf("%s is a built-in rule: choose another name", id)
	}
	named := strings.NewReplacer("NAME", strings.ReplaceAll(id, "-", "_"))
	return map[string]string{"rule.rego": named.Replace(newRuleSource), "rule_test.rego": named.Replace(newRuleTests)}, nil
}
