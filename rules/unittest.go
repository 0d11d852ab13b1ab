package rules

import (
	"context"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// An Outcome is that of one of a policy's tests.
type Outcome struct {
	Name string
	// Failure is nil if the test passed.
	Failure error
}

// Test runs each test_ rule in a policy's _test.rego files, under the limits of a scan.
// The built-in rules carry none.
func (s *Set) Test(ctx context.Context) ([]Outcome, error) {
	if s.bundle == nil {
		return nil, nil
	}
	p, err := load(ctx, s.bundle, true)
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for _, test := range p.tests {
		_, err := limited(ctx, test.Location, func(ctx context.Context) (*ast.Term, error) {
			value, err := p.value(ctx, test.Ref(), nil)
			if err == nil && !ast.BooleanTerm(true).Equal(value) {
				err = errorAt(test.Location, "it is not true")
			}
			return value, err
		})
		outcomes = append(outcomes, Outcome{strings.TrimPrefix(test.Ref().String(), rulePackages), err})
	}
	return outcomes, nil
}

// addTests gives a name that is used twice a mark, or one test that holds would hide one that fails.
func (p *policy) addTests(module *ast.Module) {
	for _, rule := range module.Rules {
		name := rule.Head.Ref()[0].String()
		if !strings.HasPrefix(name, "test_") {
			continue
		}
		for slices.ContainsFunc(p.tests, func(other *ast.Rule) bool { return other.Ref().Equal(rule.Ref()) }) {
			name += "_again"
			rule.Head.Name = ast.Var(name)
			rule.Head.SetRef(ast.Ref{ast.VarTerm(name)})
		}
		p.tests = append(p.tests, rule)
	}
}
