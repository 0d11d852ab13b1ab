// Package gate is the one pipeline that every caller uses: a tree is scanned into
// facts, the seal adds its own, and the rules turn them into a verdict.
package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/rules"
	"github.com/doorseal/doorseal/internal/scanner"
	"github.com/doorseal/doorseal/internal/source"
)

// Options are the caller's choices.
type Options struct {
	// FailOn is the least severity that blocks. The zero value means high.
	FailOn fact.Severity
}

// Result is a judged scan.
type Result struct {
	scanner.Result
	// Findings are in order of severity, worst first.
	Findings []fact.Finding
	FailOn   fact.Severity
	// Sealed is set where a seal that this user trusts applies.
	Sealed bool
}

// Blocks reports whether a finding is severe enough to block.
func (r *Result) Blocks(f fact.Finding) bool { return f.Severity.AtLeast(r.FailOn) }

// Blocked reports whether any finding blocks.
func (r *Result) Blocked() bool { return slices.ContainsFunc(r.Findings, r.Blocks) }

// List returns a tree's facts.
func List(tree *source.Tree) *scanner.Result { return scanner.Scan(tree) }

// Scan judges a tree by its content alone.
func Scan(ctx context.Context, tree *source.Tree, options Options) (*Result, error) {
	return judge(ctx, List(tree), options)
}

func judge(ctx context.Context, scan *scanner.Result, options Options) (*Result, error) {
	findings, err := rules.Judge(ctx, scan.Facts)
	if err != nil {
		return nil, err
	}
	return &Result{Result: *scan, Findings: findings, FailOn: cmp.Or(options.FailOn, fact.High)}, nil
}
