package rules

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/doorseal/doorseal/internal/settle"
	"github.com/doorseal/doorseal/scanner/fact"
)

const triageFile = "triage.rego"

var triage = sync.OnceValues(func() (*builtinSet, error) { return compileBuiltIn(map[string]string{"triage": triageFile}) })

// Triage returns the facts with each tentative act decided, by policy/triage.rego. [Set.Judge] does this itself,
// and so does attest.Scan, as an act that counts brings the files that it runs into a lock.
func Triage(ctx context.Context, facts []fact.Fact) ([]fact.Fact, error) {
	keys, open := needs(triageFile), false
	needed := func(c fact.Capability) bool {
		return slices.ContainsFunc(indexesOf(c), func(key string) bool { return slices.Contains(keys, key) })
	}
	var asked []fact.Fact
	for _, f := range facts {
		if slices.ContainsFunc(f.Capabilities, func(c fact.Capability) bool { return c.Tentative }) {
			if open = true; slices.ContainsFunc(f.Capabilities, needed) {
				asked = append(asked, f)
			}
		}
	}
	if !open {
		return facts, nil
	}
	counted, err := countedIn(ctx, asked)
	if err != nil {
		return nil, fmt.Errorf("triage: %w", err)
	}
	return settle.Acts(facts, func(f *fact.Fact, act int) bool { return counted.Contains(ast.StringTerm(actID(f, act))) }), nil
}

func countedIn(ctx context.Context, facts []fact.Fact) (ast.Set, error) {
	if len(facts) == 0 {
		return ast.NewSet(), nil
	}
	set, err := triage()
	if err != nil {
		return nil, err
	}
	return set.set(ctx, set.modules["triage"], "counted", newInput(facts).term())
}
