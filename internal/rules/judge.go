package rules

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/doorseal/doorseal/internal/fact"
)

// Judge returns what the built-in rules find in the facts, worst first. The facts
// must have been through [fact.Identify].
func Judge(ctx context.Context, facts []fact.Fact) ([]fact.Finding, error) {
	in := newInput(facts)
	active := slices.DeleteFunc(IDs(), func(id string) bool { return !mayFire(builtIn(id+"/rule.rego"), in) })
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
	return Sorted(append([]fact.Finding{}, slices.Concat(found...)...)), nil
}

func judge(ctx context.Context, ids []string, in *input, document *ast.Term) (findings []fact.Finding, err error) {
	set, err := compiled(ids)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		found, err := set.found(ctx, set.modules[id], document)
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", id, err)
		}
		if found.Len() == 0 {
			continue
		}
		rule, err := Get(id)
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

// Sorted puts the worst findings first. Where two policies hold the same rule, the worse finding stands.
func Sorted(findings []fact.Finding) []fact.Finding {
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
		Rule: r.ID, Title: r.Title, Policy: r.Policy,
		Fact: f.ID, Path: f.Path, Line: f.Line, Excerpt: f.Excerpt, Evidence: f.Excerpt, Chain: []string{},
	}
	if f.Trigger != "" {
		finding.Chain = append(finding.Chain, f.Trigger)
	}
	if at.act >= 0 {
		c := &f.Capabilities[at.act]
		finding.Act, finding.Evidence, finding.Chain = c.Name, c.Evidence, append(finding.Chain, c.Chain...)
		// A fact that is a whole file is best shown at the line that matters.
		if len(c.Chain) > 0 && strings.HasPrefix(c.Chain[0], f.Path+":") && f.Line <= 1 {
			finding.Line, _ = strconv.Atoi(c.Chain[0][len(f.Path)+1:])
			if finding.Excerpt = ""; len(c.Chain) == 1 {
				finding.Excerpt = c.Evidence
			}
		}
	}
	content, addresses := []string{r.ID, f.Path, f.Digest}, []string{}
	for _, c := range f.Capabilities {
		if digest, ok := in.scripts[c.Target]; ok && !c.Has("outside") {
			content = append(content, digest)
		}
		// A variable that is set elsewhere can point the same code at another address.
		if url := c.Attrs["url"]; url != "" && !c.Has("outside") {
			addresses = append(addresses, url)
		}
	}
	slices.Sort(addresses)
	content = append(content, slices.Compact(addresses)...)
	finding.Fingerprint = fact.Digest(content...)[:32]
	return finding
}
