package scanner

import (
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/source"
)

// TestPatterns catches a pattern that can never fit, and one that two tools claim.
func TestPatterns(t *testing.T) {
	owners := map[string]string{}
	for _, a := range Adapters {
		for globs := range a.Files {
			for _, glob := range source.Braces(globs) {
				if strings.ContainsAny(glob, "{}") || strings.Contains(glob, "//") {
					t.Errorf("%s: %s is malformed", a.Tool, glob)
				}
				if other, taken := owners[strings.ToLower(glob)]; taken {
					t.Errorf("%s is claimed by %s and %s", glob, other, a.Tool)
				}
				owners[strings.ToLower(glob)] = a.Tool
			}
		}
	}
}

func BenchmarkPatternIndex(b *testing.B) {
	for b.Loop() {
		indexPatterns()
	}
}
