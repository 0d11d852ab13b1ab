package rules

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/doorseal/doorseal/scanner/fact"
)

// judgeBuiltin shares out the rules that the settled facts could trouble, and runs them.
func judgeBuiltin(ctx context.Context, facts []fact.Fact) ([]fact.Finding, error) {
	in := newInput(fact.Firm(facts))
	active := slices.DeleteFunc(builtinIDs(), func(id string) bool { return !in.meets(needs(id + "/rule.rego")) })
	shares := min(len(active), runtime.GOMAXPROCS(0), 4)
	found, errs, document := make([][]fact.Finding, shares), make([]error, shares), in.term()
	var group sync.WaitGroup
	for i := range shares {
		group.Go(func() {
			found[i], errs[i] = judge(ctx, active[i*len(active)/shares:(i+1)*len(active)/shares], in, document)
		})
	}
	group.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return Merge(found...), nil
}

func judge(ctx context.Context, ids []string, in *input, document *ast.Term) (findings []fact.Finding, err error) {
	set, err := compiled(ids)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		found, err := set.set(ctx, set.modules[id], "findings", document)
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", id, err)
		}
		if found.Len() == 0 {
			continue
		}
		rule, err := BuiltinRule(id)
		if err != nil {
			return nil, err
		}
		described, err := rule.findings(found, in)
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", id, err)
		}
		findings = append(findings, described...)
	}
	return findings, nil
}

// Merge joins the findings of several sets on the same facts, worst first. Where two hold
// the same rule, the worse finding stands.
func Merge(lists ...[]fact.Finding) []fact.Finding {
	findings := append([]fact.Finding{}, slices.Concat(lists...)...)
	slices.SortStableFunc(findings, func(a, b fact.Finding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), strings.Compare(a.Path, b.Path), a.Line-b.Line,
			strings.Compare(a.Rule, b.Rule), strings.Compare(a.Fact, b.Fact))
	})
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(findings, func(f fact.Finding) bool {
		key := [2]string{f.Rule, f.Fact}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// findings keeps one finding for each fact: the worst, and of those, the first in the code.
func (r *Rule) findings(set ast.Set, in *input) ([]fact.Finding, error) {
	type candidate struct {
		fact.Finding
		act int
	}
	var candidates []candidate
	for _, term := range set.Slice() {
		at, ok := in.places[stringField(term, "at")]
		severity, err := fact.ParseSeverity(cmp.Or(stringField(term, "severity"), string(r.Severity)))
		if err != nil {
			return nil, errorAt(r.module.Package.Location, "%v", err)
		}
		if !ok {
			return nil, errorAt(r.module.Package.Location, `a finding's "at" must be the id of a fact or a capability`)
		}
		finding := r.locate(at, in)
		finding.Severity, finding.Message = severity, cmp.Or(stringField(term, "message"), r.Title)
		finding.Fix, finding.Infection = cmp.Or(stringField(term, "fix"), r.Fix), r.Infection && severity.AtLeast(fact.High)
		candidates = append(candidates, candidate{finding, at.act})
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(strings.Compare(a.Fact, b.Fact), b.Severity.Rank()-a.Severity.Rank(), a.act-b.act, strings.Compare(a.Message, b.Message))
	})
	var findings []fact.Finding
	for i, c := range candidates {
		if i == 0 || c.Fact != candidates[i-1].Fact {
			findings = append(findings, c.Finding)
		}
	}
	return findings, nil
}

func stringField(object *ast.Term, key string) string {
	if value := object.Get(ast.StringTerm(key)); value != nil {
		if s, ok := value.Value.(ast.String); ok {
			return string(s)
		}
	}
	return ""
}

// locate fills in where a finding stands, and its fingerprint.
func (r *Rule) locate(at place, in *input) fact.Finding {
	f := at.fact
	finding := fact.Finding{
		Rule: r.ID, Title: r.Title, Policy: r.Policy, Transient: r.Transient, Notify: r.Notify, Kind: f.Kind, Traits: f.Traits,
		Fact: f.ID, Path: f.Path, Line: f.Line, Excerpt: f.Excerpt, Evidence: f.Excerpt, Chain: []string{},
	}
	if f.Trigger != "" {
		finding.Chain = append(finding.Chain, string(f.Trigger))
	}
	if at.act >= 0 {
		c := &f.Capabilities[at.act]
		finding.Act, finding.Evidence, finding.Steps = c.Name, c.Evidence, c.Chain
		finding.Target = cmp.Or(c.Attrs[fact.AttrURL], c.Target)
		finding.Chain = append(finding.Chain, spelled(c.Chain)...)
		// A fact that is a whole file is best shown at the line that matters.
		if len(c.Chain) > 0 && c.Chain[0].Path == f.Path && f.Line <= 1 {
			finding.Line = c.Chain[0].Line
			if finding.Excerpt = ""; len(c.Chain) == 1 {
				finding.Excerpt = c.Evidence
			}
		}
	}
	content, addresses := []string{r.ID, f.Path, f.Digest}, []string{}
	tentative := f.Tentative || at.act >= 0 && f.Capabilities[at.act].Tentative
	for _, c := range f.Capabilities {
		if c.Tentative && !tentative {
			continue
		}
		if digest := cmp.Or(in.scripts[c.Target], c.Digest); digest != "" && !c.Has(fact.Outside) {
			content = append(content, digest)
		}
		// A variable that is set elsewhere can point the same code at another address.
		if url := c.Attrs[fact.AttrURL]; url != "" && !c.Has(fact.Outside) {
			addresses = append(addresses, url)
		}
	}
	slices.Sort(addresses)
	content = append(content, slices.Compact(addresses)...)
	finding.Fingerprint = fact.Digest(content...)[:32]
	return finding
}
