package gate

import (
	"testing"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/advisory/advisorytest"
)

// caseAdvisories returns the made-up advisories that the rules' cases are judged with.
func caseAdvisories(t *testing.T) *advisory.Index {
	advisorytest.Import(t, []advisorytest.Record{
		{ID: "GHSA-1", Ecosystem: "npm", Name: "flawed-mcp", Fixed: "1.3.0", Severity: "HIGH"},
		{ID: "GHSA-2", Ecosystem: "PyPI", Name: "flawed-server", Fixed: "1.1", Severity: "MODERATE"},
		{ID: "GHSA-3", Ecosystem: "npm", Name: "@openai/codex", LastAffected: "0.23.0", Severity: "CRITICAL"},
		{ID: "GHSA-4", Ecosystem: "Go", Name: "code.example/team/flawed", Fixed: "1.0.1", Severity: "HIGH"},
		{ID: "MAL-1", Ecosystem: "npm", Name: "made-up-squat", Introduced: "0"},
		{ID: "MAL-2", Ecosystem: "npm", Name: "made-up-hijack", Introduced: "0", Versions: []string{"2.0.1"}},
		{ID: "MAL-3", Ecosystem: "PyPI", Name: "made-up-squat", Introduced: "0"},
		{ID: "MAL-4", Ecosystem: "crates.io", Name: "made-up-squat", Introduced: "0"},
		{ID: "MAL-5", Ecosystem: "VSCode:https://open-vsx.org", Name: "Made.Up-Squat", Introduced: "0"},
	}...)
	index, err := advisory.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(index.Close)
	return index
}
