package advisory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/osv-scalibr/enricher/vulnmatch/osvlocal"
	"github.com/ossf/osv-schema/bindings/go/osvschema"

	"github.com/doorseal/doorseal/scanner/fact"
)

// A Match is an advisory that applies to a package.
type Match struct {
	// Fixed is the nearest later version that ends the advisory, if it names one.
	ID, Summary, Fixed string
	// Certain is false where the version is unknown and not every version is affected, or where
	// only the open range of a record that also names versions matched. Such a match must not block.
	Malicious, Certain bool
	Severity           fact.Severity
}

// Match returns the advisories for a package in one of OSV's ecosystems, the gravest first. Of
// those that are aliases of each other it returns one. It is safe for concurrent use.
func (x *Index) Match(ecosystem, name, version string) ([]Match, error) {
	entries, err := x.entries(ecosystem, name)
	if err != nil {
		return nil, err
	}
	type hit struct {
		*entry
		certain bool
	}
	var hits []hit
	for _, e := range entries {
		if affected, certain := e.affects(version, entries); affected {
			hits = append(hits, hit{e, certain})
		}
	}
	// Of aliases the first is kept, and one that has a rating says more than one that has none.
	slices.SortFunc(hits, func(a, b hit) int {
		return cmp.Or(trueFirst(a.certain, b.certain), trueFirst(a.Malicious, b.Malicious),
			trueFirst(strings.HasPrefix(a.ID, "MAL-"), strings.HasPrefix(b.ID, "MAL-")),
			b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.ID, b.ID))
	})
	var matches []Match
	for i, h := range hits {
		if slices.ContainsFunc(hits[:i], func(earlier hit) bool { return h.sameAs(earlier.entry) && (earlier.Malicious || !h.Malicious) }) {
			continue
		}
		m := Match{ID: h.ID, Summary: h.Summary, Fixed: h.fixedAfter(version), Malicious: h.Malicious, Certain: h.certain, Severity: cmp.Or(h.Severity, fact.Medium)}
		if m.Malicious {
			m.Severity = fact.Critical
		}
		matches = append(matches, m)
	}
	return matches, nil
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (e *entry) sameAs(other *entry) bool {
	return e.ID == other.ID || slices.Contains(e.Aliases, other.ID) ||
		slices.ContainsFunc(other.Aliases, func(id string) bool { return id == e.ID || slices.Contains(e.Aliases, id) })
}

// affects judges a version. The others are all the entries for the package.
func (e *entry) affects(version string, others []*entry) (affected, certain bool) {
	firm := slices.DeleteFunc(slices.Clone(e.Ranges), func(s span) bool { return e.overstates(s, others) })
	switch {
	case !exact(e.Ecosystem, version) || !e.comparable(version):
		return len(e.Versions)+len(e.Ranges) > 0, slices.ContainsFunc(firm, span.everything)
	case e.lists(version) || e.within(firm, version):
		return true, true
	}
	return len(firm) < len(e.Ranges) && e.within(e.Ranges, version), false
}

// overstates reports whether s is an open range beside something more exact. Reports of a hijacked
// package often pair "every version" with the few that were bad, in one record or in its alias.
func (e *entry) overstates(s span, others []*entry) bool {
	if len(e.Versions) > 0 && !slices.ContainsFunc(s, func(v event) bool { return v.Introduced == "" }) {
		return true
	}
	return e.Malicious && s.everything() && slices.ContainsFunc(others, func(other *entry) bool {
		return other.Malicious && e.sameAs(other) &&
			(len(other.Versions) > 0 || slices.ContainsFunc(other.Ranges, func(s span) bool { return !s.everything() }))
	})
}

func (s span) everything() bool { return len(s) == 1 && s[0] == event{Introduced: "0"} }

// comparable guards the matcher, which panics on a version that it cannot parse.
func (e *entry) comparable(version string) bool {
	parses := func(v string) bool {
		if len(v) > maxVersion {
			return false
		}
		_, err := Compare(e.Ecosystem, v, v)
		return err == nil
	}
	for _, s := range e.Ranges {
		if slices.ContainsFunc(s, func(v event) bool { return !parses(cmp.Or(v.Introduced, v.Fixed, v.LastAffected)) }) {
			return false
		}
	}
	return parses(version)
}

// lists also knows other spellings, such as "v1.2.0" or Python's "1.2", unless a range will.
func (e *entry) lists(version string) bool {
	return slices.Contains(e.Versions, version) || (e.Malicious || len(e.Ranges) == 0) && slices.ContainsFunc(e.Versions, func(listed string) bool {
		if !exact(e.Ecosystem, listed) {
			return false
		}
		order, err := Compare(e.Ecosystem, version, listed)
		return err == nil && order == 0
	})
}

func (e *entry) within(ranges []span, version string) bool {
	p := versioned(e.Ecosystem, version)
	only := entry{Ranges: ranges}
	return len(osvlocal.VulnerabilitiesAffectingPackage([]*osvschema.Vulnerability{only.osv(p.Ecosystem().String(), p.Name)}, p)) > 0
}

// osv turns the entry back into a record, for a package as the reader spells it.
func (e *entry) osv(ecosystem, name string) *osvschema.Vulnerability {
	affected := &osvschema.Affected{Package: &osvschema.Package{Ecosystem: ecosystem, Name: name}, Versions: e.Versions}
	for _, s := range e.Ranges {
		r := &osvschema.Range{Type: osvschema.Range_ECOSYSTEM}
		for _, v := range s {
			r.Events = append(r.Events, &osvschema.Event{Introduced: v.Introduced, Fixed: v.Fixed, LastAffected: v.LastAffected})
		}
		affected.Ranges = append(affected.Ranges, r)
	}
	return &osvschema.Vulnerability{Id: e.ID, Aliases: e.Aliases, Affected: []*osvschema.Affected{affected}}
}

// fixedAfter returns the first fix after a version, or the last of all if the version is unknown.
func (e *entry) fixedAfter(version string) string {
	order := func(a, b string) int {
		n, _ := Compare(e.Ecosystem, a, b) // what cannot be compared is no fix
		return n
	}
	known := exact(e.Ecosystem, version)
	var fixes []string
	for _, v := range slices.Concat(e.Ranges...) {
		if v.Fixed != "" && len(v.Fixed) <= maxVersion && (!known || order(v.Fixed, version) > 0) {
			fixes = append(fixes, v.Fixed)
		}
	}
	switch {
	case fixes == nil:
		return ""
	case known:
		return slices.MinFunc(fixes, order)
	}
	return slices.MaxFunc(fixes, order)
}
