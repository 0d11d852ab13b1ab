package advisory

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	cvss2 "github.com/pandatix/go-cvss/20"
	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss4 "github.com/pandatix/go-cvss/40"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
)

const (
	maxID      = 128
	maxSummary = 200
	maxVersion = 256
	maxAliases = 32
)

// A record is what is read of an OSV advisory. Its "details" are left out on purpose: they often
// say to rotate secrets at once, which can set off a wiper.
type record struct {
	ID, Summary string
	Aliases     []string
	Modified    time.Time
	Withdrawn   string
	rating
	Affected []struct {
		Package struct{ Ecosystem, Name string }
		Ranges  []struct {
			Type   string
			Events span
		}
		Versions []string
		rating
	}
}

// A rating may stand on a record, or on one of its packages.
type rating struct {
	Severity []struct{ Score string }
	Database struct {
		Severity any // each database has its own types
		CWEs     any `json:"cwe_ids"`
	} `json:"database_specific"`
}

// An entry is what one advisory says of one package, as the index stores it.
type entry struct {
	Ecosystem string        `json:"ecosystem"`
	Name      string        `json:"name"`
	ID        string        `json:"id"`
	Aliases   []string      `json:"aliases,omitempty"`
	Modified  time.Time     `json:"modified"`
	Summary   string        `json:"summary,omitempty"`
	Malicious bool          `json:"malicious,omitempty"`
	Severity  fact.Severity `json:"severity,omitempty"`
	Versions  []string      `json:"versions,omitempty"`
	Ranges    []span        `json:"ranges,omitempty"`
}

// A span is the events of one OSV range.
type span []event

type event struct {
	Introduced   string `json:"introduced,omitempty"`
	Fixed        string `json:"fixed,omitempty"`
	LastAffected string `json:"last_affected,omitempty"`
}

func parseRecord(data []byte) (*record, error) {
	var r record
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, err
	}
	if r.ID == "" || len(r.ID) > maxID {
		return nil, errors.New("it has no usable id")
	}
	r.Aliases = slices.DeleteFunc(r.Aliases[:min(len(r.Aliases), maxAliases)], func(id string) bool { return len(id) > maxID })
	return &r, nil
}

// entries returns one entry for each package, however many times the record names it.
func (r *record) entries() []*entry {
	cwes, _ := r.Database.CWEs.([]any)
	malicious := strings.HasPrefix(r.ID, "MAL-") || slices.Contains(cwes, any("CWE-506")) // embedded malicious code
	summary, severity := text.Clip(r.Summary, maxSummary), r.severity()
	var all []*entry
	byPackage := map[[2]string]*entry{}
	for _, a := range r.Affected {
		ecosystem := base(a.Package.Ecosystem)
		name := Canonical(ecosystem, a.Package.Name)
		if ecosystem == "" || name == "" {
			continue
		}
		e := byPackage[[2]string{ecosystem, name}]
		if e == nil {
			e = &entry{Ecosystem: ecosystem, Name: name, ID: r.ID, Aliases: r.Aliases, Modified: r.Modified, Summary: summary, Malicious: malicious, Severity: severity}
			byPackage[[2]string{ecosystem, name}], all = e, append(all, e)
		}
		if own := a.severity(); severity == "" && own.AtLeast(e.Severity) {
			e.Severity = own
		}
		e.Versions = append(e.Versions, a.Versions...)
		for _, s := range a.Ranges {
			// Commits say nothing of versions, and the matcher gives up at the first range of them.
			events := slices.DeleteFunc(s.Events, func(e event) bool { return e == event{} })
			if (s.Type == "SEMVER" || s.Type == "ECOSYSTEM") && len(events) > 0 {
				e.Ranges = append(e.Ranges, events)
			}
		}
	}
	return all
}

// severity is the database's own word, else that of the highest CVSS score, else empty.
func (r rating) severity() fact.Severity {
	word, _ := r.Database.Severity.(string)
	if own, err := fact.ParseSeverity(strings.Replace(strings.ToLower(word), "moderate", "medium", 1)); err == nil {
		return own
	}
	highest := -1.0
	for _, s := range r.Severity {
		highest = max(highest, score(s.Score))
	}
	switch {
	case highest >= 9:
		return fact.Critical
	case highest >= 7:
		return fact.High
	case highest >= 4:
		return fact.Medium
	case highest >= 0:
		return fact.Low
	}
	return ""
}

// score is negative for what is no CVSS vector.
func score(vector string) float64 {
	if v, err := cvss4.ParseVector(vector); err == nil {
		return v.Score()
	}
	if v, err := cvss31.ParseVector(vector); err == nil {
		return v.BaseScore()
	}
	if v, err := cvss30.ParseVector(vector); err == nil {
		return v.BaseScore()
	}
	if v, err := cvss2.ParseVector(vector); err == nil {
		return v.BaseScore()
	}
	return -1
}
