package rules

import (
	"context"
	"maps"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// An engine evaluates compiled modules over their data.
type engine struct {
	compiler *ast.Compiler
	data     map[string]any
}

// compile compiles modules together with the shared ones that they use.
func compile(modules, shared map[string]*ast.Module, skipped ...ast.StageID) (*ast.Compiler, error) {
	maps.Copy(shared, modules)
	compiler := ast.NewCompiler().WithCapabilities(capabilities()).WithSkipStages(skipped...)
	if compiler.Compile(shared); compiler.Failed() {
		return nil, compiler.Errors
	}
	return compiler, nil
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

// set returns the set that a module defines under a name.
func (e *engine) set(ctx context.Context, module *ast.Module, name string, document *ast.Term) (ast.Set, error) {
	found, err := e.value(ctx, module.Package.Path.Append(ast.StringTerm(name)), document)
	if err != nil {
		return nil, err
	}
	if found == nil {
		return nil, errorAt(module.Package.Location, "it defines no %s", name)
	}
	set, ok := found.Value.(ast.Set)
	if !ok {
		return nil, errorAt(module.Package.Location, "%s is not a set", name)
	}
	return set, nil
}
