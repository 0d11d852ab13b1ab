package rules

import (
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A ruleSet is some of the built-in rules, ready to run.
type ruleSet struct {
	engine
	modules map[string]*ast.Module
}

var kept atomic.Pointer[ruleSet]

// KeepCompiled compiles every built-in rule once and for all, which pays in a process that judges often.
func KeepCompiled() error {
	set, err := compiled(IDs())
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
func compiled(ids []string) (*ruleSet, error) {
	if set := kept.Load(); set != nil {
		return set, nil
	}
	modules := map[string]*ast.Module{}
	for _, id := range ids {
		var err error
		if modules[id], err = parseBuiltIn(id + "/rule.rego"); err != nil {
			return nil, err
		}
	}
	shared, err := sharedBy(modules)
	if err != nil {
		return nil, err
	}
	dropUnused(shared, modules)
	compiler, err := compile(modules, shared, provenStages...)
	return &ruleSet{engine{compiler, map[string]any{}}, modules}, err
}
