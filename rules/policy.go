package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/doorseal/doorseal/internal/bundle"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
)

const (
	rulePackages = "data.doorseal.rules."
	maxModule    = 256 << 10
)

// A policy is a user's rules. It has a compiler and data of its own, so nothing in
// it can reach a built-in rule or another policy.
type policy struct {
	engine
	rules []*Rule
	tests []*ast.Rule
}

func load(ctx context.Context, b *bundle.Bundle, withTests bool) (*policy, error) {
	return limited(ctx, &ast.Location{File: b.Name}, func(context.Context) (*policy, error) {
		p, modules := &policy{engine: engine{data: map[string]any{}}}, map[string]*ast.Module{}
		for _, file := range slices.Sorted(maps.Keys(b.Files)) {
			var err error
			switch isTest := strings.HasSuffix(file, "_test.rego"); {
			case bundle.IsData(file):
				err = p.addData(file, b.Files[file])
			case strings.HasSuffix(file, ".rego") && (withTests || !isTest):
				modules[b.Path(file)], err = p.addModule(b, file, isTest)
			}
			if err != nil {
				return nil, placed(err, &ast.Location{File: b.Path(file)})
			}
		}
		for _, file := range slices.Sorted(maps.Keys(modules)) {
			if err := p.checkClaimed(modules[file]); err != nil {
				return nil, err
			}
		}
		if len(p.rules) == 0 {
			return nil, errors.New("it holds no rule, which is a package doorseal.rules.NAME")
		}
		shared, err := sharedBy(modules)
		if err == nil {
			p.compiler, err = compile(modules, shared)
		}
		return p, err
	})
}

// addData puts a data file where OPA would: under the path of its folder.
func (p *policy) addData(file string, content []byte) error {
	var value any
	if err := util.Unmarshal(content, &value); err != nil {
		return err
	}
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		value = map[string]any{path.Base(dir): value}
	}
	tree, ok := value.(map[string]any)
	if _, reserved := tree["doorseal"]; !ok || reserved {
		return errors.New(`data must be an object, and outside "data.doorseal"`)
	}
	return merge(p.data, tree)
}

func merge(into, from map[string]any) error {
	for key, value := range from {
		old, taken := into[key]
		a, _ := old.(map[string]any)
		b, _ := value.(map[string]any)
		if !taken {
			into[key] = value
		} else if a == nil || b == nil {
			return fmt.Errorf("another data file also sets %q", key)
		} else if err := merge(a, b); err != nil {
			return err
		}
	}
	return nil
}

func (p *policy) addModule(b *bundle.Bundle, file string, isTest bool) (*ast.Module, error) {
	if len(b.Files[file]) > maxModule {
		return nil, errors.New("it is larger than 256 KiB")
	}
	module, err := parse(b.Path(file), text.Decode(b.Files[file]))
	if err != nil {
		return nil, err
	}
	id, at := ruleID(module), module.Package.Location
	switch {
	case slices.Contains(builtinIDs(), id):
		return nil, errorAt(at, "%s is a built-in rule, which no policy can change: choose another name", id)
	case id == "" && module.Package.Path[1].Equal(ast.StringTerm("doorseal")):
		return nil, errorAt(at, "%s is reserved: a rule is doorseal.rules.NAME, in a-z, 0-9 and _, and helpers go outside doorseal", module.Package)
	case isTest:
		p.addTests(module)
		return module, nil
	case id == "" || metadataOf(module) == nil:
		return module, checkInput(module)
	}
	rule, err := newRule(id, module)
	if err != nil {
		return nil, err
	}
	if p.has(id) {
		return nil, errorAt(at, "another file has the METADATA of %s too", id)
	}
	rule.Policy, rule.page = b.Name, cmp.Or(rule.page, string(b.Files[path.Join(path.Dir(file), "README.md")]))
	p.rules = append(p.rules, rule)
	return module, checkInput(module)
}

func (p *policy) has(id string) bool {
	return slices.ContainsFunc(p.rules, func(r *Rule) bool { return r.ID == id })
}

// ruleID returns the rule that a module's package stands for, if any.
func ruleID(module *ast.Module) string {
	name, ok := strings.CutPrefix(module.Package.Path.String(), rulePackages)
	if id := strings.ReplaceAll(name, "_", "-"); ok && ValidID(id) {
		return id
	}
	return ""
}

// ValidID reports whether a rule may be called id.
func ValidID(id string) bool {
	return id != "" && len(id) <= 64 && id[0] >= 'a' && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// checkClaimed refuses a module that looks like a rule and would never be asked, as that would pass everything.
func (p *policy) checkClaimed(module *ast.Module) error {
	id, at := ruleID(module), module.Package.Location
	finds := slices.ContainsFunc(module.Rules, func(r *ast.Rule) bool { return r.Head.Ref().String() == "findings" })
	switch {
	case p.has(id), strings.HasSuffix(at.File, "_test.rego"):
	case id != "":
		return errorAt(at, "the package has no METADATA, which must give a title and custom.severity")
	case finds:
		return errorAt(at, "its findings would never be read: name the package doorseal.rules.NAME")
	}
	return nil
}

// checkInput refuses a misspelt part of the input, which Rego would take as undefined.
func checkInput(module *ast.Module) (err error) {
	ast.WalkRefs(module, func(ref ast.Ref) bool {
		if len(ref) > 1 && ref[0].Equal(ast.InputRootDocument) && err == nil {
			if key, ok := ref[1].Value.(ast.String); ok && !text.MatchAny("facts having acts", string(key)) {
				err = errorAt(cmp.Or(ref[0].Location, module.Package.Location), "the input has no %s, only facts, having and acts", key)
			}
		}
		return false
	})
	return err
}

// judge returns what the policy's rules find in the facts, tentative or not.
func (p *policy) judge(ctx context.Context, facts []fact.Fact) ([]fact.Finding, error) {
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	in := newInput(fact.Whole(facts))
	document := in.term()
	var findings []fact.Finding
	for _, rule := range p.rules {
		found, err := limited(ctx, rule.module.Package.Location, func(ctx context.Context) ([]fact.Finding, error) {
			found, err := p.set(ctx, rule.module, "findings", document)
			if err != nil {
				return nil, err
			}
			return rule.findings(found, in)
		})
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	for i := range findings {
		for _, said := range []*string{&findings[i].Message, &findings[i].Fix, &findings[i].Title} {
			*said = text.Clip(redact.Text(text.Clip(*said, 4000)), 1000)
		}
	}
	return Merge(findings), nil
}
