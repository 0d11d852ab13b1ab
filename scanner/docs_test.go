package scanner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/catalog"
)

// TestToolsTable keeps the docs' table of tools and files in step with the adapters.
func TestToolsTable(t *testing.T) {
	var table strings.Builder
	table.WriteString("| Tool | In a project | With `--home` |\n|---|---|---|\n")
	for _, a := range slices.SortedFunc(slices.Values(catalog.Adapters), func(a, b *adapter.Adapter) int {
		return strings.Compare(strings.ToLower(a.Title), strings.ToLower(b.Title))
	}) {
		var project, home []string
		for _, pattern := range slices.Sorted(maps.Keys(a.All())) {
			for _, glob := range byFolder(pattern) {
				if strings.ContainsAny(fspath.Braces(glob)[0][:1], "~$/") {
					home = append(home, "`"+glob+"`")
				} else {
					project = append(project, "`"+glob+"`")
				}
			}
		}
		fmt.Fprintf(&table, "| %s | %s | %s |\n", a.Title, strings.Join(project, " "), strings.Join(home, " "))
	}
	testenv.GoldenSection(t, "../docs/reference/tools.md", table.String())
}

// byFolder splits a pattern's leading braces into the project's alternatives and the others.
func byFolder(pattern string) []string {
	depth, start := 0, 1
	var project, home []string
	for i, r := range pattern {
		if r == '{' {
			depth++
		}
		if depth == 0 {
			break
		}
		if depth == 1 && (r == ',' || r == '}') {
			choice := pattern[start:i]
			if start = i + 1; strings.ContainsAny(fspath.Braces(choice + "x")[0][:1], "~$/") {
				home = append(home, choice)
			} else {
				project = append(project, choice)
			}
		}
		if r == '}' {
			if depth--; depth == 0 {
				break
			}
		}
	}
	if len(project) == 0 || len(home) == 0 {
		return []string{pattern}
	}
	join := func(choices []string) string {
		if len(choices) == 1 {
			return choices[0] + pattern[start:]
		}
		return "{" + strings.Join(choices, ",") + "}" + pattern[start:]
	}
	return []string{join(project), join(home)}
}

// TestAgentsInRules writes what the rules need to know of the adapters, which they cannot import.
func TestAgentsInRules(t *testing.T) {
	names := map[string][]string{}
	for _, agent := range Internal.Agents() {
		for _, published := range agent.Packages {
			ecosystem, name, _ := strings.Cut(published, " ")
			names[ecosystem] = append(names[ecosystem], name)
		}
	}
	module := "# Generated from the adapters by \"go generate\". DO NOT EDIT.\npackage doorseal.agents\n\npackages := {\n"
	for _, ecosystem := range slices.Sorted(maps.Keys(names)) {
		module += fmt.Sprintf("\t%q: {\n", ecosystem)
		for _, name := range slices.Sorted(slices.Values(names[ecosystem])) {
			module += fmt.Sprintf("\t\t%q,\n", name)
		}
		module += "\t},\n"
	}
	testenv.Golden(t, "../rules/policy/agents.rego", module+"}\n")
}
