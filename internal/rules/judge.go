package rules

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/doorseal/doorseal/internal/fact"
)

// Judge returns what the built-in rules find in the facts, worst first. The facts
// must have been through [fact.Identify].
func Judge(ctx context.Context, facts []fact.Fact) ([]fact.Finding, error) {
	in := newInput(facts)
	active := slices.DeleteFunc(IDs(), func(id string) bool { return !mayFire(builtIn(id+"/rule.rego"), in) })
	findings := []fact.Finding{}
	if len(active) == 0 {
		return findings, nil
	}
	set, err := compiled(active)
	if err != nil {
		return nil, err
	}
	e, document := &engine{set.compiler, map[string]any{}}, in.term()
	for _, id := range active {
		found, err := e.judge(ctx, set.rules[id], in, document)
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", id, err)
		}
		findings = append(findings, found...)
	}
	return Sorted(findings), nil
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
func (r *Rule) findings(result *ast.Term, in *input) ([]fact.Finding, error) {
	set, ok := result.Value.(ast.Set)
	if !ok {
		return nil, errorAt(r.module.Package.Location, "findings is not a set")
	}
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
