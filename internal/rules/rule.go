// Package rules turns facts into findings. The rules are Rego, one folder each
// in policy/, and own every severity; this package only hosts them in OPA.
package rules

//go:generate go test -run TestRulesTable -update

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/doorseal/doorseal/internal/fact"
)

//go:embed policy/*.rego policy/*/rule.rego policy/*/README.md
var embedded embed.FS

// A Rule is one Rego module, and what its METADATA says.
type Rule struct {
	ID    string
	Title string
	// Severity is that of a finding that names none.
	Severity fact.Severity
	Fix      string
	// Infection is set for acts of code that may also have installed a token monitor.
	Infection bool
	// Policy is the folder or bundle that holds the rule, unless it is built in.
	Policy string

	page   string
	module *ast.Module
}

// IDs lists the built-in rules.
func IDs() []string {
	entries, _ := embedded.ReadDir("policy") // it is embedded
	var ids []string
	for _, entry := range entries {
		if entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// Get returns a built-in rule.
func Get(id string) (*Rule, error) {
	if !slices.Contains(IDs(), id) {
		return nil, fmt.Errorf("there is no rule %q", id)
	}
	const afterMetadata = "\npackage doorseal.rules."
	metadata, rest, _ := strings.Cut(builtIn(id+"/rule.rego"), afterMetadata)
	name, _, _ := strings.Cut(rest, "\n")
	module, err := parse("policy/"+id+"/rule.rego", metadata+afterMetadata+name)
	if err != nil {
		return nil, err
	}
	return newRule(id, module)
}

// Page returns the Markdown that explains the rule.
func (r *Rule) Page() string {
	if r.Policy != "" {
		return r.page
	}
	return builtIn(r.ID + "/README.md")
}

func builtIn(name string) string {
	data, _ := fs.ReadFile(embedded, "policy/"+name) // a test sees that every rule has its files
	return string(data)
}

// parseBuiltIn passes over the METADATA, which [Get] reads once a rule has found something.
func parseBuiltIn(file string) (*ast.Module, error) {
	module, err := ast.ParseModuleWithOpts("policy/"+file, builtIn(file), ast.ParserOptions{Capabilities: capabilities()})
	if err == nil {
		module.Comments = nil // the compiler would copy them
	}
	return module, err
}

func parse(file, source string) (*ast.Module, error) {
	return ast.ParseModuleWithOpts(file, source, ast.ParserOptions{ProcessAnnotation: true, Capabilities: capabilities()})
}

func metadataOf(module *ast.Module) *ast.Annotations {
	if i := slices.IndexFunc(module.Annotations, func(a *ast.Annotations) bool { return a.Scope == "package" }); i >= 0 {
		return module.Annotations[i]
	}
	return nil
}

func newRule(id string, module *ast.Module) (*Rule, error) {
	metadata := metadataOf(module)
	if metadata == nil || metadata.Title == "" {
		return nil, errorAt(module.Package.Location, "the package's METADATA gives no title")
	}
	named, _ := metadata.Custom["severity"].(string)
	severity, err := fact.ParseSeverity(named)
	if err != nil {
		return nil, errorAt(metadata.Location, "%v", err)
	}
	fix, _ := metadata.Custom["fix"].(string)
	module.Annotations, module.Comments = nil, nil // the compiler would only work through them again
	return &Rule{
		ID: id, Title: metadata.Title, Severity: severity, Fix: strings.TrimSpace(fix), Infection: metadata.Custom["infection"] == true,
		page: metadata.Description, module: module,
	}, nil
}

// mayFire reports whether a rule could find anything in the input. Compiling is
// most of a rule's cost, and a rule that reads only empty indexes has nothing to see.
func mayFire(source string, in *input) bool {
	for {
		_, rest, found := strings.Cut(source, "input.")
		if !found {
			return false
		}
		index, key, _ := strings.Cut(rest[:min(len(rest), 80)], `["`)
		key, _, _ = strings.Cut(key, `"`)
		if index == "having" && len(in.having[key]) > 0 || index == "acts" && len(in.acts[key]) > 0 || index != "having" && index != "acts" {
			return true
		}
		source = rest
	}
}
