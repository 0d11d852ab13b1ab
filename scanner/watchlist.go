package scanner

import (
	"path"
	"strings"
	"sync/atomic"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/indicator"
	"github.com/doorseal/doorseal/scanner/internal/packages"
)

// A watchlist looks packages up in the embedded list and in the imported advisories. It is safe for concurrent use.
type watchlist struct {
	embedded bool
	index    *advisory.Index
	// opened is set if the index is the watchlist's to close.
	opened bool
	err    atomic.Pointer[error]
}

// openWatchlist opens this user's advisories, unless the options bring some.
func openWatchlist(options Options) *watchlist {
	w := &watchlist{embedded: !options.NoIndicators, index: options.Internal.Advisories}
	if w.index != nil {
		return w
	}
	var err error
	if w.index, err = advisory.Open(); err != nil {
		w.index = &advisory.Index{}
		w.err.Store(&err)
	}
	w.opened = err == nil
	return w
}

func (w *watchlist) close() {
	if w.opened {
		w.index.Close()
	}
}

// id changes with what the watchlist knows.
func (w *watchlist) id() string {
	if w.embedded {
		return indicator.PackagesID() + " " + w.index.Digest()
	}
	return w.index.Digest()
}

// failure returns why a look-up failed, if one did.
func (w *watchlist) failure() error {
	if err := w.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (w *watchlist) matches(ecosystem, name, version string) (all []advisory.Match) {
	for _, name := range holders(ecosystem, name) {
		found, err := w.index.Match(ecosystem, name, version)
		if err != nil {
			w.err.Store(&err)
		}
		all = append(all, found...)
	}
	return all
}

// holders returns the names that a package may be listed under. "go run" names a folder of some module.
func holders(ecosystem, name string) []string {
	names := []string{name}
	for ecosystem == packages.Go && strings.Count(name, "/") > 1 && len(names) < 10 {
		// Another major version is another module.
		if base := path.Base(name); base[0] == 'v' && strings.Trim(base[1:], "0123456789") == "" {
			break
		}
		name = path.Dir(name)
		names = append(names, name)
	}
	return names
}

func (w *watchlist) listed(ecosystem, name, version string) (indicator.Marker, bool) {
	m, ok := listedPackage(ecosystem, name, version)
	return m, ok && w.embedded
}

func listedPackage(ecosystem, name, version string) (indicator.Marker, bool) {
	for _, name := range holders(ecosystem, name) {
		if m, ok := indicator.Package(ecosystem, name, version); ok {
			return m, true
		}
	}
	return indicator.Marker{}, false
}

// malice returns the strongest sign that a package is malicious, if there is one. With
// doubts, it counts against a package with no version that some version of it was.
func (w *watchlist) malice(ecosystem, name, version string, doubts bool) []fact.Capability {
	m, listed := w.listed(ecosystem, name, version)
	if !listed || !m.Alone {
		if reported := w.reported(ecosystem, name, version, doubts && !listed); reported != nil || !listed || !doubts {
			return reported
		}
	}
	return []fact.Capability{knownBad(m)}
}

// reported is [watchlist.malice] for the advisories alone.
func (w *watchlist) reported(ecosystem, name, version string, doubts bool) (found []fact.Capability) {
	for _, m := range w.matches(ecosystem, name, version) {
		if !m.Malicious || !m.Certain && (version == "" && !doubts || found != nil) {
			continue
		}
		c := knownBad(indicator.Marker{Kind: "advisory", Value: strings.TrimSpace(name + " " + version), Campaign: m.ID, Alone: m.Certain})
		if found = []fact.Capability{c}; m.Certain {
			break
		}
	}
	return found
}

// flaws returns the vulnerabilities that a version is known to have.
func (w *watchlist) flaws(ecosystem, name, version string) (found []fact.Capability) {
	for _, m := range w.matches(ecosystem, name, version) {
		// The newest version has every fix.
		if m.Malicious || version == "" && !m.Certain {
			continue
		}
		c := fact.Capability{Name: fact.Vulnerable, Target: m.ID, Attrs: fact.Attrs{fact.AttrSeverity: string(m.Severity), fact.AttrSummary: m.Summary, fact.AttrVersion: version, fact.AttrFixed: m.Fixed}}
		if !m.Certain {
			c.Traits = []fact.Trait{fact.Supporting}
		}
		found = append(found, c)
	}
	return found
}
