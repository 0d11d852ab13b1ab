package rules

import (
	"os"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/text"
)

func checkDocumented(t *testing.T, file, word string) {
	t.Helper()
	page, err := os.ReadFile("../docs/reference/" + file)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), "`"+word+"`") {
		t.Errorf("docs/reference/%s lacks `%s`", file, word)
	}
}

func TestFunctionsAreDocumented(t *testing.T) {
	for name := range strings.FieldsSeq(allowed) {
		if !text.MatchAny("internal.* eq assign equal neq lt lte gt gte plus minus mul div rem and or", name) {
			checkDocumented(t, "policy.md", name)
		}
	}
}

// TestNeedsAreInTheVocabulary finds a misspelt index, which would always be empty.
func TestNeedsAreInTheVocabulary(t *testing.T) {
	keys := needs(triageFile)
	for _, id := range builtinIDs() {
		keys = append(keys, needs(id+"/rule.rego")...)
	}
	for _, key := range keys {
		for word := range strings.SplitSeq(key, ":") {
			checkDocumented(t, "vocabulary.md", word)
		}
	}
}
