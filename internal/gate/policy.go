package gate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/doorseal/doorseal/internal/attest/trust"
	"github.com/doorseal/doorseal/internal/config"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/rules"
	"github.com/doorseal/doorseal/internal/rules/bundle"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// Rules returns the rules that would judge a tree: built-in ones, then the system's, the
// user's, the caller's and the tree's own.
func Rules(ctx context.Context, tree *source.Tree, options Options) ([]*rules.Rule, error) {
	var all []*rules.Rule
	for _, id := range rules.IDs() {
		rule, err := rules.Get(id)
		if err != nil {
			return nil, err
		}
		all = append(all, rule)
	}
	trusted, err := options.trust()
	if err != nil {
		return nil, err
	}
	policies, err := options.policies(ctx, trusted)
	if err != nil {
		return nil, err
	}
	for _, name := range config.Read(tree).Policy {
		b, err := bundle.InProject(tree.Project, name)
		if err != nil {
			return nil, fmt.Errorf("cannot use the policy %s: %w", name, err)
		}
		policy, err := rules.Load(ctx, b)
		if err != nil {
			return nil, err
		}
		policies = append(policies, policy)
	}
	for _, policy := range policies {
		all = append(all, policy.Rules...)
	}
	return all, nil
}

// policies loads those that the system, the user and the caller name.
func (o Options) policies(ctx context.Context, trusted *trust.Policy) ([]*rules.Policy, error) {
	var policies []*rules.Policy
	for _, from := range []*trust.File{trusted.System, trusted.User, {Policy: o.Policy, PolicyKey: o.PolicyKey}} {
		for _, name := range from.Policy {
			b, err := bundle.Open(from.Resolve(name), from.Resolve(from.PolicyKey))
			if err != nil {
				return nil, err
			}
			policy, err := rules.Load(ctx, b)
			if err != nil {
				return nil, err
			}
			policies = append(policies, policy)
		}
	}
	return policies, nil
}

// find has every rule judge the facts.
func (r *Result) find(ctx context.Context, trusted *trust.Policy, options Options) error {
	policies, err := options.policies(ctx, trusted)
	if err != nil {
		return err
	}
	fact.Identify(r.Facts)
	fromProject := r.judgeByProject(ctx)
	findings, err := r.memo.judge(ctx, r.Facts)
	if err != nil {
		return err
	}
	for _, policy := range policies {
		found, err := policy.Judge(ctx, r.Facts)
		if err != nil {
			return err
		}
		findings = append(findings, found...)
	}
	r.Findings = rules.Sorted(slices.Concat(findings, fromProject, r.judgeByBase(ctx, options.inherited, fromProject)))
	return nil
}

// judgeByProject runs the tree's own rules, on nothing from outside it. Where they are
// broken it adds a problem, as an error would hide all that the other rules find.
func (r *Result) judgeByProject(ctx context.Context) (findings []fact.Finding) {
	if len(r.projectPolicy) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, rules.Deadline)
	defer cancel()
	inside := slices.DeleteFunc(slices.Clone(r.Facts), func(f fact.Fact) bool { return f.Outside || !source.InProject(f.Path) })
	for _, b := range r.projectPolicy {
		var found []fact.Finding
		policy, err := rules.Load(ctx, b)
		if err == nil {
			found, err = policy.Judge(ctx, inside)
		}
		if broken := (*rules.Error)(nil); errors.As(err, &broken) {
			r.Facts = append(r.Facts, brokenPolicy(broken))
			fact.Identify(r.Facts)
			break
		}
		findings = append(findings, found...)
	}
	return findings
}

// readPolicy reads the rules that the tree's config names, and states their files so that a seal covers them.
func (r *Result) readPolicy(tree *source.Tree) {
	const most = 16
	for i, name := range r.Config.Policy {
		b, err := bundle.InProject(tree.Project, name)
		if i == most {
			err = fmt.Errorf("a project may name %d policies", most)
		}
		if r.Sought = append(r.Sought, b.Name); err != nil {
			r.Facts = append(r.Facts, brokenPolicy(&rules.Error{File: config.Name, Line: 1, Message: name + ": " + err.Error()}))
			return
		}
		r.projectPolicy = append(r.projectPolicy, b)
		files := b.Files
		if b.Archive != nil {
			files = map[string][]byte{".": b.Archive}
		}
		for _, file := range slices.Sorted(maps.Keys(files)) {
			r.Facts = append(r.Facts, ownFact(fact.Setting, b.Path(file), 1, "policy", "", text.Decode(files[file])))
			r.Files = append(r.Files, fact.File{Path: b.Path(file), SHA256: fmt.Sprintf("%x", sha256.Sum256(files[file]))})
		}
	}
}

func brokenPolicy(err *rules.Error) fact.Fact {
	return ownFact(fact.Problem, err.File, err.Line, fact.Unparseable, "the project's policy is broken: "+err.Message, err.Message)
}

// ownFact states something that no adapter reads.
func ownFact(kind fact.Kind, path string, line int, name, value, meaning string) fact.Fact {
	digest := fact.Digest(string(kind), name, meaning)
	return fact.Fact{
		Kind: kind, Path: path, Line: line, Tool: "doorseal", Scope: fact.Project, Dir: ".",
		Name: name, Value: text.Clip(redact.Text(value), 500), Digest: digest, Marks: []string{digest},
	}
}
