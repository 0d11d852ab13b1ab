package scanner

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/doc"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/scanner/queue"
	"github.com/doorseal/doorseal/internal/scanner/stock"
	"github.com/doorseal/doorseal/internal/source"
)

// A supply judges the packages that a tree runs, names, locks or has installed. What
// it finds goes on package facts with no marks, so that no advisory ever causes drift.
type supply struct {
	*watchlist
	tree   *source.Tree
	memory stock.Memory

	mutex     sync.Mutex
	lockfiles []string

	// open holds the packages that something starts by itself with no version, and seen their copies.
	open map[string]bool
	seen map[string][]stock.Package
	// facts are those to add, and sought the lockfiles.
	facts  []fact.Fact
	sought []string
}

func newSupply(tree *source.Tree, options Options) *supply {
	list := &watchlist{embedded: !options.NoIndicators, index: cmp.Or(options.Advisories, &advisory.Index{})}
	return &supply{watchlist: list, tree: tree, memory: options.Memory, open: map[string]bool{}, seen: map[string][]stock.Package{}}
}

func packageKey(ecosystem, name string) string {
	return ecosystem + " " + advisory.Canonical(ecosystem, name)
}

// visit is shown every entry of the project, from several goroutines.
func (s *supply) visit(dir, name string) {
	if strings.EqualFold(name, stock.PipFolder) {
		s.tree.Glob(source.Child(dir, name), "*.txt", nil) // so that a watcher waits for new ones
	}
	if stock.MayLock(dir, name) && stock.Locker(source.Child(dir, name)) != "" {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.lockfiles = append(s.lockfiles, source.Child(dir, name))
	}
}

// survey takes the entries before they are sifted, since a skimmed script may run a bad package too.
func (s *supply) survey(entries []*adapter.Entry) {
	eachRun(entries, func(e *adapter.Entry, c fact.Capability) {
		if e.IsTrigger() && (c.Has(flow.Unpinned) || c.Has(flow.Installed) && e.Kind == fact.Server) {
			s.open[packageKey(c.Attrs["ecosystem"], c.Target)] = true
		}
	})
	s.inLockfiles()
	if s.tree.WithHome {
		s.inHome()
	}
	eachRun(entries, s.inRun)
	for _, e := range entries {
		if e.Has(fact.Stocked) {
			f := e.Fact
			if f.Capabilities = s.malice(f.Attrs["ecosystem"], f.Name, f.Value, true); f.Capabilities != nil {
				s.facts = append(s.facts, f)
			}
		}
	}
}

func eachRun(entries []*adapter.Entry, visit func(*adapter.Entry, fact.Capability)) {
	for _, e := range entries {
		for _, c := range e.Capabilities {
			if c.Name == flow.RunsPackage && !c.Has(flow.FromURL) && e.Kind != fact.Instruction {
				visit(e, c)
			}
		}
	}
}

func (s *supply) isOpen(p stock.Package) bool {
	return len(s.open) > 0 && s.open[packageKey(p.Ecosystem, p.Name)]
}

// reader keeps the packages that are malicious or open, and those that also picks.
func (s *supply) reader(also stock.Keep) *stock.Reader {
	return &stock.Reader{
		Tree: s.tree, Memory: s.memory,
		Keep: func(p stock.Package) bool {
			return s.isOpen(p) || also != nil && also(p) || s.malice(p.Ecosystem, p.Name, p.Version, false) != nil
		},
		Basis: func() string {
			return fact.Digest(append(slices.Sorted(maps.Keys(s.open)), s.id(), strconv.FormatBool(also != nil))...)
		},
		Failed: func() bool { return s.failure() != nil },
	}
}

func (s *supply) inLockfiles() {
	slices.Sort(s.lockfiles)
	reader, listings := s.reader(nil), make([]stock.Listing, len(s.lockfiles))
	queue.Run(len(listings), func(i int, turn *queue.Turn) {
		turn.WaitToRead(reader.Tree, s.lockfiles[i])
		listings[i] = reader.Lockfile(s.lockfiles[i])
	})
	var all []stock.Package
	for i, listing := range listings {
		all, s.sought = append(all, listing.Packages...), append(s.sought, listing.Sought...)
		if listing.Err != nil {
			s.facts = append(s.facts, unreadLockfile(s.lockfiles[i], listing))
		}
	}
	for _, p := range stock.Unique(all) {
		f := stockFact(p, fact.Project, "lockfile")
		f.Dir, f.Start = source.Dir(p.Path), fact.Install
		s.take(p, f, false)
	}
}

func unreadLockfile(name string, listing stock.Listing) fact.Fact {
	f := fact.Fact{
		Kind: fact.Problem, Path: name, Line: 1, Tool: stock.Locker(name), Scope: fact.Project, Dir: source.Dir(name),
		Name: fact.UnreadLockfile, Value: strings.Join(strings.Fields(listing.Err.Error()), " "), Digest: fact.Digest(fact.UnreadLockfile, listing.Digest),
	}
	if errors.Is(listing.Err, doc.ErrLimit) || errors.Is(listing.Err, source.ErrTooLarge) {
		f.Name = fact.PastLimit
	}
	if isSample(f.Dir) {
		f.Add(fact.Sample)
	}
	return *f.Add(fact.Stocked)
}

func (s *supply) inHome() {
	started := func(p stock.Package) bool { return stock.IsAgent(p.Ecosystem, p.Name) || stock.IsServer(p.Name) }
	stores, reader := stock.Stores(), s.reader(started)
	found := make([][]stock.Package, len(stores))
	queue.Run(len(stores), func(i int, _ *queue.Turn) { found[i] = reader.Installed(stores[i]) })
	for i, store := range stores {
		for _, p := range found[i] {
			f := stockFact(p, fact.User, "installed")
			if f.Tool, f.Dir = store.Tool, "~"; store.Cache {
				f.Set("from", "cache")
			}
			if !source.InHome(p.Path) {
				f.Scope = fact.System
			}
			s.take(p, f, started(p))
		}
	}
}

func stockFact(p stock.Package, scope fact.Scope, from string) fact.Fact {
	f := fact.Fact{
		Kind: fact.Package, Path: p.Path, Line: p.Line, Excerpt: p.Excerpt, Tool: p.Tool, Scope: scope, Name: p.Name, Value: p.Version,
		Traits: []string{fact.Stocked}, Digest: fact.Digest(p.Ecosystem, p.Name, p.Version),
	}
	return *f.Set("ecosystem", p.Ecosystem).Set("from", from)
}

// take keeps the fact of a copy if there is something against it. Flaws count only in what is started.
func (s *supply) take(p stock.Package, f fact.Fact, started bool) {
	if key := packageKey(p.Ecosystem, p.Name); s.open[key] && p.Version != "" {
		s.seen[key] = append(s.seen[key], p)
	}
	if f.Capabilities = s.malice(p.Ecosystem, p.Name, p.Version, false); started {
		addFlaws(&f, s.flaws(p.Ecosystem, p.Name, p.Version))
	}
	if f.Capabilities != nil {
		s.facts = append(s.facts, f)
	}
}

// addFlaws puts the advisories in the digest, so that accepting one does not accept the next.
func addFlaws(f *fact.Fact, flaws []fact.Capability) {
	var fixes []string
	for _, c := range flaws {
		fixes = append(fixes, c.Attrs["fixed"])
		f.Capabilities, f.Digest = append(f.Capabilities, c), fact.Digest(f.Digest, c.Target, c.Attrs["version"])
	}
	if len(fixes) > 0 && !slices.Contains(fixes, "") {
		f.Set("fixed", slices.MaxFunc(fixes, func(a, b string) int { return newer(f.Attrs["ecosystem"], a, b) }))
	}
}

func newer(ecosystem, a, b string) int {
	order, _ := advisory.Compare(ecosystem, a, b) // either will do if they cannot be compared
	return order
}

// inRun judges a package that a command or a server runs. The embedded list has had its say on the entry itself.
func (s *supply) inRun(e *adapter.Entry, c fact.Capability) {
	f, ecosystem, version := packageFact(e, c), c.Attrs["ecosystem"], c.Attrs["version"]
	if seen := s.versionSeen(e, c); c.Has(flow.Installed) {
		if version = seen; version == "" {
			return
		}
	} else {
		if seen != "" && s.malice(ecosystem, c.Target, seen, false) == nil && s.flaws(ecosystem, c.Target, seen) == nil {
			f.Set("seen", seen)
		}
		doubts := e.Kind == fact.Server
		if m, listed := s.listed(ecosystem, c.Target, version); !listed || !m.Alone {
			f.Capabilities = s.reported(ecosystem, c.Target, version, doubts && !listed)
		}
	}
	if e.Kind == fact.Server || stock.IsAgent(ecosystem, c.Target) {
		addFlaws(&f, s.flaws(ecosystem, c.Target, version))
	}
	for i := range f.Capabilities {
		f.Capabilities[i].Chain, f.Capabilities[i].Evidence = c.Chain, c.Evidence
	}
	if e.Has(fact.Sample) {
		f.Traits = append(slices.Clip(f.Traits), fact.Sample)
	}
	if f.Capabilities != nil || f.Attrs["seen"] != "" {
		s.facts = append(s.facts, f)
	}
}

// inCall returns a fact for each malicious package that an agent's own command would fetch.
func (s *supply) inCall(call *adapter.Entry) (facts []fact.Fact) {
	eachRun([]*adapter.Entry{call}, func(e *adapter.Entry, c fact.Capability) {
		f := packageFact(e, c)
		if f.Capabilities = s.malice(c.Attrs["ecosystem"], c.Target, c.Attrs["version"], false); f.Capabilities != nil && !c.Has(flow.Installed) {
			sanitise(&f)
			facts = append(facts, f)
		}
	})
	return facts
}

// versionSeen returns the newest version of an open package in the nearest lockfile, or else in the home.
func (s *supply) versionSeen(e *adapter.Entry, c fact.Capability) string {
	nearness := func(p stock.Package) int {
		switch dir := source.Dir(p.Path); {
		case !source.InProject(p.Path) && !c.Has(flow.Installed):
			return 0
		case source.InProject(p.Path) && source.InProject(e.Dir) && (dir == "." || strings.HasPrefix(e.Dir+"/", dir+"/")):
			return 1 + len(p.Path) - len(strings.TrimPrefix(p.Path, dir+"/"))
		}
		return -1
	}
	copies := slices.DeleteFunc(slices.Clone(s.seen[packageKey(c.Attrs["ecosystem"], c.Target)]), func(p stock.Package) bool { return nearness(p) < 0 })
	if len(copies) == 0 || c.Attrs["version"] != "" || !e.IsTrigger() {
		return ""
	}
	return slices.MaxFunc(copies, func(a, b stock.Package) int {
		return cmp.Or(nearness(a)-nearness(b), newer(a.Ecosystem, a.Version, b.Version))
	}).Version
}

// addTo puts what was found in a result, in place of the plain facts for the same packages.
func (s *supply) addTo(result *Result) *Result {
	result.Err, result.Lockfiles, result.Sought = s.failure(), s.lockfiles, append(result.Sought, s.sought...)
	slices.Sort(result.Sought)
	if result.Sought = slices.Compact(result.Sought); len(s.facts) == 0 {
		return result
	}
	identity := func(f *fact.Fact) string {
		return fact.Digest(f.Path, strconv.Itoa(f.Line), f.Trigger, f.Name, f.Value, f.Attrs["ecosystem"])
	}
	added, facts := map[string]bool{}, []fact.Fact{}
	for _, f := range s.facts {
		if sanitise(&f); !added[identity(&f)] {
			added[identity(&f)], facts = true, append(facts, f)
		}
	}
	result.Facts = slices.DeleteFunc(result.Facts, func(f fact.Fact) bool { return f.Kind == fact.Package && len(f.Marks) == 0 && added[identity(&f)] })
	result.Facts = append(result.Facts, facts...)
	fact.Identify(result.Facts)
	return result
}
