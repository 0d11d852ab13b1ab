package rules

//go:generate go test -run TestRulesTable -update

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/doorseal/doorseal/scanner/fact"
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
	// Transient is set if a half-saved file can cause a finding, and Notify if one is news even where it does not block.
	Transient, Notify bool
	// Policy is the folder or bundle that holds the rule, unless it is built in.
	Policy string

	page   string
	module *ast.Module
}

// builtinIDs lists the built-in rules.
func builtinIDs() []string {
	entries, _ := embedded.ReadDir("policy") // it is embedded
	var ids []string
	for _, entry := range entries {
		if entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// BuiltinRule returns the built-in rule of that name.
func BuiltinRule(id string) (*Rule, error) {
	if !slices.Contains(builtinIDs(), id) {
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

// parseBuiltIn passes over the METADATA, which [BuiltinRule] reads once a rule has found something.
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
		Transient: metadata.Custom["transient"] == true, Notify: metadata.Custom["notify"] == true,
		page: metadata.Description, module: module,
	}, nil
}

// needs returns the indexes that a built-in module declares it can find nothing without. Compiling is most
// of a rule's cost, so one is skipped while all of them are empty. One that declares none always runs.
func needs(file string) []string {
	_, rest, _ := strings.Cut(builtIn(file), "\n#   needs: ") // parsing the METADATA would cost much of what is saved
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}
