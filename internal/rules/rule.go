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

//go:embed policy/lib.rego policy/secrets.rego policy/*/rule.rego policy/*/README.md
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
	return parse(id, "policy/"+id+"/rule.rego", builtIn(id+"/rule.rego"))
}

// Page returns the Markdown that explains a built-in rule.
func (r *Rule) Page() string { return builtIn(r.ID + "/README.md") }

func builtIn(name string) string {
	data, _ := fs.ReadFile(embedded, "policy/"+name) // a test sees that every rule has its files
	return string(data)
}

func parse(id, file, source string) (*Rule, error) {
	module, err := ast.ParseModuleWithOpts(file, source, ast.ParserOptions{ProcessAnnotation: true, Capabilities: capabilities()})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(module.Annotations, func(a *ast.Annotations) bool { return a.Scope == "package" })
	if i < 0 {
		return nil, fmt.Errorf("%s:1: the package has no METADATA", file)
	}
	metadata := module.Annotations[i]
	severity, _ := metadata.Custom["severity"].(string)
	rule := &Rule{ID: id, Title: metadata.Title, Infection: metadata.Custom["infection"] == true, module: module}
	fix, _ := metadata.Custom["fix"].(string)
	rule.Fix = strings.TrimSpace(fix)
	if rule.Severity, err = fact.ParseSeverity(severity); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", file, metadata.Location.Row, err)
	}
	module.Annotations, module.Comments = nil, nil // the compiler would only work through them again
	return rule, nil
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
