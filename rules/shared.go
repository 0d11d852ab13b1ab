package rules

import (
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// parsers holds, by name, a function that returns a shared module. It is parsed once, as compilers work on copies.
var parsers sync.Map

// sharedBy returns the shared modules that some modules name, at any remove: data.doorseal.NAME is policy/NAME.rego.
func sharedBy(modules map[string]*ast.Module) (shared map[string]*ast.Module, err error) {
	shared = map[string]*ast.Module{}
	var visit func(ast.Ref) bool
	visit = func(ref ast.Ref) bool {
		if err != nil || len(ref) < 3 || !ref[0].Equal(ast.DefaultRootDocument) || !ref[1].Equal(ast.InternedTerm("doorseal")) {
			return false
		}
		name, _ := ref[2].Value.(ast.String)
		file, key := string(name)+".rego", "shared "+string(name)
		if shared[key] == nil && builtIn(file) != "" {
			parse, _ := parsers.LoadOrStore(name, sync.OnceValues(func() (*ast.Module, error) { return parseBuiltIn(file) }))
			if shared[key], err = parse.(func() (*ast.Module, error))(); err == nil {
				ast.WalkRefs(shared[key], visit)
			}
		}
		return false
	}
	for _, module := range modules {
		ast.WalkRefs(module, visit)
	}
	return shared, err
}

// dropUnused takes from the shared modules each rule whose name the users never come to, which spares compiling it.
func dropUnused(shared, users map[string]*ast.Module) {
	byName, used := map[string][]*ast.Rule{}, map[*ast.Rule]bool{}
	for _, module := range shared {
		for _, rule := range module.Rules {
			name := rule.Head.Ref()[0].String()
			byName[name] = append(byName[name], rule)
		}
	}
	var visit func(*ast.Term) bool
	visit = func(term *ast.Term) bool {
		name, _ := term.Value.(ast.String)
		if variable, ok := term.Value.(ast.Var); ok {
			name = ast.String(variable)
		}
		for _, rule := range byName[string(name)] {
			if !used[rule] {
				used[rule] = true
				ast.WalkTerms(rule, visit)
			}
		}
		return false
	}
	for _, module := range users {
		ast.WalkTerms(module, visit)
	}
	for key, module := range shared {
		less := *module
		less.Rules = slices.DeleteFunc(slices.Clone(module.Rules), func(rule *ast.Rule) bool { return !used[rule] })
		shared[key] = &less
	}
}
