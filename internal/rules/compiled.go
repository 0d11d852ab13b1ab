package rules

import (
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A ruleSet is some of the built-in rules, ready to run.
type ruleSet struct {
	rules    map[string]*Rule
	compiler *ast.Compiler
}

var kept atomic.Pointer[ruleSet]

// KeepCompiled compiles every built-in rule once and for all, which pays in a process that judges often.
func KeepCompiled() error {
	set, err := compiled(IDs())
	if err == nil {
		kept.Store(set)
	}
	return err
}

// compiled returns a set that holds at least these rules.
func compiled(ids []string) (*ruleSet, error) {
	if set := kept.Load(); set != nil {
		return set, nil
	}
	rules, modules := map[string]*Rule{}, map[string]*ast.Module{}
	for _, id := range ids {
		rule, err := Get(id)
		if err != nil {
			return nil, err
		}
		rules[id], modules[id] = rule, rule.module
	}
	compiler, err := compile(modules)
	return &ruleSet{rules, compiler}, err
}
