package fact_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv"
)

// TestVocabularyPage keeps the reference in step with vocabulary.go: a table for each group of constants.
func TestVocabularyPage(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "vocabulary.go", nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	for _, declaration := range file.Decls {
		group, ok := declaration.(*ast.GenDecl)
		if !ok || group.Tok != token.CONST {
			continue
		}
		heading, more, _ := strings.Cut(strings.TrimSpace(group.Doc.Text()), ".")
		fmt.Fprintf(&page, "\n## %s\n\n", heading)
		if more != "" {
			fmt.Fprintf(&page, "%s\n\n", strings.TrimSpace(more))
		}
		page.WriteString("| Word | Meaning |\n|---|---|\n")
		for _, spec := range group.Specs {
			word := spec.(*ast.ValueSpec)
			if word.Comment == nil {
				t.Fatalf("%s has no comment", word.Names[0])
			}
			fmt.Fprintf(&page, "| %s | %s |\n", word.Values[0].(*ast.BasicLit).Value, strings.TrimSpace(word.Comment.Text()))
		}
	}
	testenv.GoldenSection(t, "../../docs/reference/vocabulary.md", regexp.MustCompile(`"([^"]*)"`).ReplaceAllString(page.String(), "`$1`"))
}
