// Package report shows results to people and programs. What it is given may be
// hostile text, which must stay text in every format.
package report

import (
	"encoding/json"
	"io"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
)

// schema is the version of the JSON output. Fields may be added without raising it.
const schema = 1

// Style is how a report for people looks.
type Style struct {
	Color bool
	// Verbose unfolds the findings that do not block.
	Verbose bool
}

// JSON writes the verdict and every finding.
func JSON(w io.Writer, result *gate.Result) error {
	out := struct {
		Schema   int            `json:"schema"`
		Verdict  string         `json:"verdict"`
		Cleanup  []string       `json:"cleanup,omitempty"`
		Findings []fact.Finding `json:"findings"`
		Accepted []fact.Finding `json:"accepted,omitempty"`
		Seal     *sealJSON      `json:"seal,omitempty"`
	}{schema, "pass", Cleanup(result.Findings), append([]fact.Finding{}, result.Findings...), result.Accepted, describeSeal(result.Seal)}
	if result.Blocked() {
		out.Verdict = "block"
	}
	return writeJSON(w, out)
}

// FactsJSON writes facts.
func FactsJSON(w io.Writer, facts []fact.Fact) error {
	return writeJSON(w, struct {
		Schema int         `json:"schema"`
		Facts  []fact.Fact `json:"facts"`
	}{schema, append([]fact.Fact{}, facts...)})
}

func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}
