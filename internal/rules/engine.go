package rules

import (
	"context"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/doorseal/doorseal/internal/fact"
)

// An engine evaluates compiled modules over their data.
type engine struct {
	compiler *ast.Compiler
	data     map[string]any
}

// compile adds the shared modules that are used, and compiles them all.
func compile(modules map[string]*ast.Module) (*ast.Compiler, error) {
	for _, module := range slices.Collect(maps.Values(modules)) {
		if err := addShared(modules, module); err != nil {
			return nil, err
		}
	}
	compiler := ast.NewCompiler().WithCapabilities(capabilities())
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compiler.Errors
	}
	return compiler, nil
}

// addShared adds the shared modules that a module names: data.doorseal.NAME is policy/NAME.rego.
func addShared(modules map[string]*ast.Module, module *ast.Module) (err error) {
	ast.WalkRefs(module, func(ref ast.Ref) bool {
		if err != nil || len(ref) < 3 || !ref[0].Equal(ast.DefaultRootDocument) || !ref[1].Equal(ast.StringTerm("doorseal")) {
			return false
		}
		name, _ := ref[2].Value.(ast.String)
		file := string(name) + ".rego"
		key := "shared " + string(name)
		if modules[key] == nil && builtIn(file) != "" {
			if modules[key], err = ast.ParseModuleWithOpts("policy/"+file, builtIn(file), ast.ParserOptions{Capabilities: capabilities()}); err == nil {
				err = addShared(modules, modules[key])
			}
		}
		return false
	})
	return err
}

// value returns the document at ref, or nil if it is undefined.
func (e *engine) value(ctx context.Context, ref ast.Ref, input *ast.Term) (*ast.Term, error) {
	store, cancel := inmem.NewFromObjectWithOpts(e.data, inmem.OptRoundTripOnWrite(false)), topdown.NewCancel()
	txn, err := store.NewTransaction(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Abort(ctx, txn)
	defer context.AfterFunc(ctx, cancel.Cancel)()
	results, err := topdown.NewQuery(ast.NewBody(ast.Equality.Expr(ast.VarTerm("value"), ast.NewTerm(ref)))).
		WithCompiler(e.compiler).WithStore(store).WithTransaction(txn).WithInput(input).WithCancel(cancel).WithStrictBuiltinErrors(true).Run(ctx)
	if err != nil || len(results) == 0 {
		return nil, err
	}
	return results[0]["value"], nil
}

func (e *engine) judge(ctx context.Context, rule *Rule, in *input, document *ast.Term) ([]fact.Finding, error) {
	found, err := e.value(ctx, rule.module.Package.Path.Append(ast.StringTerm("findings")), document)
	if err != nil {
		return nil, err
	}
	if found == nil {
		return nil, errorAt(rule.module.Package.Location, "it defines no findings")
	}
	return rule.findings(found, in)
}
