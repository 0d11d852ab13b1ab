// Package scaffold writes the files that a new rule starts from.
package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/rules"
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

// Rule starts a rule and its tests, in a new folder of a policy's.
func Rule(policy, id string) error {
	if !rules.ValidID(id) || strings.HasSuffix(id, "-test") {
		return fmt.Errorf("%q cannot name a rule: use a-z, 0-9 and -, with a letter first and no -test last", id)
	}
	if _, err := rules.BuiltinRule(id); err == nil {
		return fmt.Errorf("%s is a built-in rule: choose another name", id)
	}
	named := strings.NewReplacer("NAME", strings.ReplaceAll(id, "-", "_"))
	dir := filepath.Join(policy, id)
	err := os.MkdirAll(policy, 0o755)
	if err == nil {
		err = os.Mkdir(dir, 0o755) // fails if it exists, so no rule is overwritten
	}
	if err != nil {
		return fmt.Errorf("cannot make %s: %w", dir, fspath.Cause(err))
	}
	return safefile.Write(
		safefile.File{Path: filepath.Join(dir, "rule.rego"), Data: []byte(named.Replace(newRuleSource)), Mode: 0o644},
		safefile.File{Path: filepath.Join(dir, "rule_test.rego"), Data: []byte(named.Replace(newRuleTests)), Mode: 0o644},
	)
}
