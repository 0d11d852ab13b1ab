// Package gate is the one pipeline that every caller uses: a tree is scanned into
// facts, the seal adds its own, and the rules turn them into a verdict.
package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/attest"
	"github.com/doorseal/doorseal/internal/attest/lock"
	"github.com/doorseal/doorseal/internal/attest/trust"
	"github.com/doorseal/doorseal/internal/config"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/mcp/pin"
	"github.com/doorseal/doorseal/internal/rules"
	"github.com/doorseal/doorseal/internal/rules/bundle"
	"github.com/doorseal/doorseal/internal/scanner"
	"github.com/doorseal/doorseal/internal/source"
)

// Options are the caller's choices.
type Options struct {
	// FailOn is the least severity that blocks. The zero value means high. The
	// system's, the user's and the project's config can each lower it.
	FailOn fact.Severity
	// Scanner says how the tree is read.
	Scanner scanner.Options
	// Policy names folders or bundles of extra rules, and PolicyKey the public key that must have signed them.
	Policy    []string
	PolicyKey string
	// Audit, if set, adds its facts to those of a [Scan] or a [Check].
	Audit Auditor

	// RequireSeal makes it a finding to have no seal, and Strict makes all drift block.
	RequireSeal, Strict bool
	// Signers, if any, are the only ones trusted.
	Signers []trust.Signer
	// Seal says where else a seal is looked for.
	Seal attest.Options
	// Remember lets [Check] reuse its last scan of a sealed folder, if all that it read is the same.
	// Its servers then have no launches.
	Remember bool
	// Seen, if set, tells [Check] which of the facts that start by themselves are not new.
	Seen func(*fact.Fact) bool
	// Pins are those of other trees, to which [Check] holds the cached definitions in this one too.
	Pins []pin.Pin
	// inherited is the project policy of a change's base.
	inherited []*bundle.Bundle
}

func (o Options) trust() (*trust.Policy, error) {
	policy, err := trust.Load()
	if err == nil {
		policy.Given = o.Signers
	}
	return policy, err
}

// Result is a judged scan.
type Result struct {
	scanner.Result
	// Findings are in order of severity, worst first.
	Findings []fact.Finding
	// Accepted are those that a seal or the system's config lets stand.
	Accepted []fact.Finding
	FailOn   fact.Severity
	// InBase counts the findings that are left out because a change's base has them too.
	InBase int
	// DriftInforms keeps drift from blocking, however severe it is.
	DriftInforms bool
	// AdvisoriesAsOf says how recent the imported advisories are, if there are any.
	AdvisoriesAsOf time.Time

	// Sealed is set where the tree has a seal that this user trusts, and Seal is that seal.
	Sealed bool
	Seal   *attest.Seal
	// Applied and Personal are the seals that a check held the tree to. Either may be nil.
	Applied, Personal *attest.Seal
	// Pins are those of both seals.
	Pins []pin.Pin
	// Config is the project's, less what loosens anything and is not sealed.
	Config *config.Config

	// projectPolicy holds the rules that the tree brings.
	projectPolicy []*bundle.Bundle
	memo          *memo
}

// Blocks reports whether a finding is severe enough to block.
func (r *Result) Blocks(f fact.Finding) bool {
	return f.Severity.AtLeast(r.FailOn) && (!r.DriftInforms || f.Rule != "sealed-drift")
}

// Blocked reports whether any finding blocks.
func (r *Result) Blocked() bool { return slices.ContainsFunc(r.Findings, r.Blocks) }

// List returns a tree's facts.
func List(tree *source.Tree) *scanner.Result {
	scanned, _ := scan(tree, nil, Options{})
	result := read(tree, nil, scanned)
	fact.Identify(result.Facts)
	return &result.Result
}

// Scan judges a tree by its content alone. It opens the seal only to learn which exclusions count.
func Scan(ctx context.Context, tree *source.Tree, options Options) (*Result, error) {
	policy, err := options.trust()
	if err != nil {
		return nil, err
	}
	options.Remember = false
	scanned, _ := scan(tree, policy, options)
	result := read(tree, nil, scanned)
	var seal *attest.Seal
	if len(result.Config.Exclude) > 0 {
		status, err := attest.Inspect(tree, policy, options.Seal)
		if err != nil {
			return nil, err
		}
		seal = status.Applied()
	}
	result.applyConfig(seal)
	if err := result.audit(ctx, tree, options.Audit); err != nil {
		return nil, err
	}
	return result, result.judge(ctx, policy, options)
}

// Facts judges facts that are in no tree, such as those of a command that is about to run.
func Facts(ctx context.Context, facts []fact.Fact, options Options) (*Result, error) {
	policy, err := options.trust()
	if err != nil {
		return nil, err
	}
	result := &Result{Result: scanner.Result{Facts: facts}, Config: &config.Config{}}
	return result, result.judge(ctx, policy, options)
}

// Unread returns the result for a tree that could not be opened, which is never clean.
func Unread(ctx context.Context, why string, options Options) (*Result, error) {
	r := &Result{Config: &config.Config{}, FailOn: cmp.Or(options.FailOn, fact.High)}
	r.Facts = []fact.Fact{ownFact(fact.Problem, ".", 1, fact.Unreadable, why, why)}
	fact.Identify(r.Facts)
	findings, err := rules.Judge(ctx, r.Facts)
	for _, f := range findings {
		f.Message, f.Fix = r.Facts[0].Value, "repair it, or fetch it again"
		r.Findings = append(r.Findings, f)
	}
	return r, err
}

// read adds the project's config to a scan. The files in sealed, which may be nil, are the project's whatever git says.
func read(tree *source.Tree, sealed *attest.Seal, scan *scanner.Result) *Result {
	r := &Result{Result: *scan, Config: config.Read(tree)}
	markPersonal(tree, &r.Result, sealed)
	r.readPolicy(tree)
	r.Facts, r.Files, r.Sought = append(r.Facts, r.Config.Facts...), append(r.Files, r.Config.Files...), append(r.Sought, config.Name)
	return r
}

// scan looks packages up in this user's advisories, unless the options bring their own. Policy may be nil.
func scan(tree *source.Tree, policy *trust.Policy, options Options) (*scanner.Result, *memo) {
	if options.Scanner.Advisories == nil {
		var err error
		if options.Scanner.Advisories, err = advisory.Open(); err != nil {
			result := options.Scanner.Scan(tree) // the seal can still be verified
			result.Err = err
			return result, nil
		}
		defer options.Scanner.Advisories.Close()
	}
	options.Scanner.Memory = memoryFor(tree, policy, options)
	memo := memoOf(tree, options)
	return memo.scan(tree, options.Scanner), memo
}

// applyConfig lets the project's config loosen as far as a trusted seal, which may be nil, covers it.
func (r *Result) applyConfig(seal *attest.Seal) {
	r.Config = r.Config.Approved(func(digest string) bool {
		return seal != nil && slices.ContainsFunc(seal.Lock.Entries, func(e lock.Entry) bool { return e.Path == config.Name && e.Digest == digest })
	})
	r.Facts = slices.DeleteFunc(r.Facts, func(f fact.Fact) bool { return r.Config.Excludes(&f) })
}

func (r *Result) content() attest.Content { return attest.Content{Facts: r.Facts, Files: r.Files} }

// judge turns the facts into findings.
func (r *Result) judge(ctx context.Context, policy *trust.Policy, options Options) (err error) {
	if r.Err != nil {
		return r.Err
	}
	r.FailOn = Strictest(cmp.Or(options.FailOn, fact.High), policy.System.FailOn, policy.User.FailOn, r.Config.FailOn)
	err = r.find(ctx, policy, options)
	r.dropRepeatsOfAudit()
	now := time.Now()
	r.accept(func(f fact.Finding) bool {
		return slices.ContainsFunc(policy.System.Exceptions, func(e trust.Exception) bool { return e.Covers(f, now) })
	})
	return err
}

func (r *Result) accept(accepted func(fact.Finding) bool) {
	r.Accepted = append(r.Accepted, r.take(accepted)...)
}

// take removes the findings that fit, and returns them.
func (r *Result) take(fits func(fact.Finding) bool) (taken []fact.Finding) {
	r.Findings = slices.DeleteFunc(r.Findings, func(f fact.Finding) bool {
		fit := fits(f)
		if fit {
			taken = append(taken, f)
		}
		return fit
	})
	return taken
}

// Strictest returns the threshold at which the most blocks. Empty ones have no say.
func Strictest(first fact.Severity, others ...fact.Severity) fact.Severity {
	for _, other := range others {
		if other != "" && !other.AtLeast(first) {
			first = other
		}
	}
	return first
}
