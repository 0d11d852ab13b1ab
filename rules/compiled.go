package rules

import (
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A builtinSet is some of the built-in rules, ready to run.
type builtinSet struct {
	engine
	modules map[string]*ast.Module
}

var kept atomic.Pointer[builtinSet]

// keepCompiled compiles every built-in rule once and for all.
func keepCompiled() error {
	set, err := compiled(builtinIDs())
	if err == nil {
		kept.Store(set)
	}
	return err
}

// provenStages only look for mistakes, or for features that no built-in rule has. A test takes every rule through them.
var provenStages = []ast.StageID{
	ast.StageCheckKeywordOverrides, ast.StageCheckDuplicateImports, ast.StageRewriteTemplateStrings, ast.StageCheckVoidCalls,
	ast.StageRewritePrintCalls, ast.StageParseMetadataBlocks, ast.StageSetAnnotationSet, ast.StageRewriteRegoMetadataCalls,
	ast.StageSetGraph, ast.StageRewriteWithValues, ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs,
	ast.StageCheckSafetyRuleHeads, ast.StageRewriteTestRulesForTracing, ast.StageCheckRecursion, ast.StageCheckTypes,
	ast.StageCheckUnsafeBuiltins, ast.StageCheckDeprecatedBuiltins, ast.StageBuildRequiredCapabilities,
}

// compiled returns a set that holds at least these rules.
func compiled(ids []string) (*builtinSet, error) {
	if set := kept.Load(); set != nil {
		return set, nil
	}
	files := map[string]string{}
	for _, id := range ids {
		files[id] = id + "/rule.rego"
	}
	return compileBuiltIn(files)
}

// compileBuiltIn compiles files in policy/, as modules named by their keys.
func compileBuiltIn(files map[string]string) (*builtinSet, error) {
	modules := map[string]*ast.Module{}
	for name, file := range files {
		var err error
		if modules[name], err = parseBuiltIn(file); err != nil {
			return nil, err
		}
	}
	shared, err := sharedBy(modules)
	if err != nil {
		return nil, err
	}
	dropUnused(shared, modules)
	compiler, err := compile(modules, shared, provenStages...)
	return &builtinSet{engine{compiler, map[string]any{}}, modules}, err
}
