package rules

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/doorseal/doorseal/internal/fact"
)

// Judge returns what the built-in rules find in the facts, worst first. The facts
// must have been through [fact.Identify].
func Judge(ctx context.Context, facts []fact.Fact) ([]fact.Finding, error) {
	in := newInput(facts)
	var active []*Rule
	for _, id := range IDs() {
		if mayFire(builtIn(id+"/rule.rego"), in) {
			rule, err := Get(id)
			if err != nil {
				return nil, err
			}
			active = append(active, rule)
		}
	}
	findings, err := evaluate(ctx, active, in)
	slices.SortFunc(findings, func(a, b fact.Finding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), strings.Compare(a.Path, b.Path), a.Line-b.Line,
			strings.Compare(a.Rule, b.Rule), strings.Compare(a.Fact, b.Fact))
	})
	return findings, err
}

func compile(rules []*Rule) (*ast.Compiler, error) {
	modules := map[string]*ast.Module{}
	for _, rule := range rules {
		modules["rule "+rule.ID] = rule.module
		if err := addImports(modules, rule.module); err != nil {
			return nil, err
		}
	}
	compiler := ast.NewCompiler().WithCapabilities(capabilities())
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compiler.Errors
	}
	return compiler, nil
}

// addImports adds the shared modules that a module imports: data.doorseal.NAME is policy/NAME.rego.
func addImports(modules map[string]*ast.Module, module *ast.Module) error {
	for _, imported := range module.Imports {
		name, ok := strings.CutPrefix(imported.Path.String(), "data.doorseal.")
		if !ok || modules[name] != nil || builtIn(name+".rego") == "" {
			continue
		}
		shared, err := ast.ParseModuleWithOpts("policy/"+name+".rego", builtIn(name+".rego"), ast.ParserOptions{Capabilities: capabilities()})
		if err != nil {
			return err
		}
		modules[name] = shared
		if err := addImports(modules, shared); err != nil {
			return err
		}
	}
	return nil
}

func evaluate(ctx context.Context, rules []*Rule, in *input) ([]fact.Finding, error) {
	findings := []fact.Finding{}
	if len(rules) == 0 {
		return findings, nil
	}
	compiler, err := compile(rules)
	if err != nil {
		return nil, err
	}
	store, document, cancel := inmem.New(), in.term(), topdown.NewCancel()
	txn, err := store.NewTransaction(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Abort(ctx, txn)
	defer context.AfterFunc(ctx, cancel.Cancel)()
	for _, rule := range rules {
		query := ast.NewBody(ast.Equality.Expr(ast.VarTerm("found"), ast.NewTerm(rule.module.Package.Path.Append(ast.StringTerm("findings")))))
		results, err := topdown.NewQuery(query).WithCompiler(compiler).WithStore(store).WithTransaction(txn).
			WithInput(document).WithCancel(cancel).WithStrictBuiltinErrors(true).Run(ctx)
		if err == nil && len(results) == 0 {
			err = fmt.Errorf("%s: it defines no findings", rule.module.Package.Location)
		}
		var found []fact.Finding
		if err == nil {
			found, err = rule.findings(results[0]["found"], in)
		}
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", rule.ID, err)
		}
		findings = append(findings, found...)
	}
	return findings, nil
}

// findings keeps one finding for each fact: the worst, and of those, the first in the code.
func (r *Rule) findings(result *ast.Term, in *input) ([]fact.Finding, error) {
	set, ok := result.Value.(ast.Set)
	if !ok {
		return nil, fmt.Errorf("%s: findings is not a set", r.module.Package.Location)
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
			return nil, fmt.Errorf("%s: %w", r.module.Package.Location, err)
		}
		if !ok {
			return nil, fmt.Errorf(`%s: a finding's "at" must be the id of a fact or a capability`, r.module.Package.Location)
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
	finding := fact.Finding{Rule: r.ID, Fact: f.ID, Path: f.Path, Line: f.Line, Excerpt: f.Excerpt, Evidence: f.Excerpt, Chain: []string{}}
	if f.Trigger != "" {
		finding.Chain = append(finding.Chain, f.Trigger)
	}
	if at.act >= 0 {
		c := &f.Capabilities[at.act]
		finding.Evidence, finding.Chain = c.Evidence, append(finding.Chain, c.Chain...)
		// A fact that is a whole file is best shown at the line that matters.
		if len(c.Chain) > 0 && strings.HasPrefix(c.Chain[0], f.Path+":") && f.Line <= 1 {
			finding.Line, _ = strconv.Atoi(c.Chain[0][len(f.Path)+1:])
			if finding.Excerpt = ""; len(c.Chain) == 1 {
				finding.Excerpt = c.Evidence
			}
		}
	}
	content := []string{r.ID, f.Path, f.Digest}
	for _, c := range f.Capabilities {
		if digest, ok := in.scripts[c.Target]; ok && !c.Has("outside") {
			content = append(content, digest)
		}
	}
	finding.Fingerprint = fact.Digest(content...)[:32]
	return finding
}
