package rules

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/text"
)

// TestInputIsDocumented looks in docs/policy.md for every word that the code can put in a rule's input.
func TestInputIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	words := map[string]string{}
	err = filepath.WalkDir("..", func(name string, _ fs.DirEntry, err error) error {
		name = filepath.ToSlash(name)
		if err != nil || !text.Match("*.go", name) || text.MatchAny("*_test.go *test/* ../sandbox/* */signature/*", name) {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		ast.Inspect(file, func(node ast.Node) bool {
			for _, expr := range vocabulary(name, node) {
				if literal, ok := expr.(*ast.BasicLit); ok && literal.Kind == token.STRING {
					word, _ := strconv.Unquote(literal.Value)
					words[word] = name
				}
			}
			return true
		})
		return nil
	})
	if err != nil || words["server"] == "" || words["runs-fetched"] == "" || words["matcher"] == "" || words["ecosystem"] == "" {
		t.Fatalf("found only %d words: %v", len(words), err)
	}
	for name := range strings.FieldsSeq(allowed) {
		if !text.MatchAny("internal.* eq assign equal neq lt lte gt gte plus minus mul div rem and or", name) {
			words[name] = "builtins.go"
		}
	}
	for word, file := range words {
		if !strings.Contains(string(page), "`"+word+"`") {
			t.Errorf("docs/policy.md lacks `%s`, from %s", word, file)
		}
	}
}

// vocabulary returns the constants and attribute keys that a node defines.
func vocabulary(file string, node ast.Node) (found []ast.Expr) {
	switch n := node.(type) {
	case *ast.GenDecl:
		described := text.MatchAny("*trait* *capabilit*", strings.ToLower(n.Doc.Text()))
		if n.Tok == token.CONST && (described || text.MatchAny("../fact/* */flow/capability.go */prompt/prompt.go", file)) {
			for _, spec := range n.Specs {
				if value := spec.(*ast.ValueSpec); value.Names[0].IsExported() {
					found = append(found, value.Values...)
				}
			}
		}
	case *ast.CallExpr:
		called, _ := n.Fun.(*ast.Ident)
		if selector, ok := n.Fun.(*ast.SelectorExpr); ok {
			called = selector.Sel
		}
		if called != nil && (called.Name == "Attrs" || called.Name == "Set") && text.MatchAny("../scanner/* ../attest/*", file) {
			for i := 0; i+1 < len(n.Args); i += 2 {
				found = append(found, n.Args[i])
			}
		}
	}
	return found
}
