package scanner

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/internal/indicator"
	"github.com/doorseal/doorseal/scanner/source"
)

// A recogniser matches indicators. With no table, it matches nothing.
type recogniser struct {
	tree  *source.Tree
	table *indicator.Table

	mutex sync.Mutex
	// marked holds the files whose path is a marker.
	marked map[string]indicator.Marker
	// searched holds the hits in each script, which many commands may reach.
	searched sync.Map
}

func newRecogniser(tree *source.Tree, options Options) *recogniser {
	r := &recogniser{tree: tree, marked: map[string]indicator.Marker{}}
	if !options.NoIndicators {
		r.table = cmp.Or(options.table, indicator.Known())
	}
	return r
}

func knownBad(m indicator.Marker) fact.Capability {
	c := fact.Capability{Name: fact.KnownBad, Target: m.Campaign, Attrs: fact.Attrs{fact.AttrKind: m.Kind, fact.AttrValue: m.Value}}
	if !m.Alone {
		c.Traits = []fact.Trait{fact.Supporting}
	}
	return c
}

// inEntry looks in what an entry runs or connects to. Instructions and
// permissions are left alone: they quote markers in order to warn of them.
func (r *recogniser) inEntry(e *adapter.Entry, world *flow.World) {
	if r.table == nil || e.Has(fact.Stocked) || !slices.Contains([]fact.Kind{fact.Command, fact.Server, fact.Endpoint, fact.Env, fact.Package}, e.Kind) && e.Attrs[fact.AttrFingerprint] == "" {
		return
	}
	var found []fact.Capability
	note := func(m indicator.Marker, chain []fact.Location, evidence string, outside bool) {
		c := knownBad(m)
		if c.Chain, c.Evidence = chain, evidence; outside {
			c.Traits = append(c.Traits, fact.Outside)
		}
		c.Tentative = !m.Alone
		found = append(found, c)
	}
	for _, kind := range []string{indicator.Service, indicator.Workflow} {
		if m, ok := r.table.Whole(kind, e.Attrs[fact.Attr(kind)]); ok {
			note(m, nil, "", false)
		}
	}
	for _, hit := range r.meant(e.Value + "\n" + e.Attrs[fact.AttrUses] + "\n" + e.Attrs[fact.AttrFingerprint]) {
		note(hit.Marker, nil, "", false)
	}
	for _, c := range e.Capabilities {
		if c.Tentative {
			continue
		}
		if m, ok := r.table.Whole(indicator.Domain, c.Target); ok && c.Name == fact.Fetches {
			note(m, c.Chain, c.Evidence, c.Has(fact.Outside))
		}
		if c.Name == fact.RunsPackage && !c.Has(fact.Installed) {
			if m, ok := listedPackage(c.Attrs[fact.AttrEcosystem], c.Target, c.Attrs[fact.AttrVersion]); ok && (m.Alone || e.Kind == fact.Server) {
				note(m, c.Chain, c.Evidence, c.Has(fact.Outside))
			}
		}
		if c.Name != fact.RunsFile || c.Has(fact.Missing) {
			continue
		}
		script, _ := world.Load(c.Target) // one that cannot be read has no hash and no text
		step := func(offset int) []fact.Location { return append(slices.Clip(c.Chain), script.Location(offset)) }
		if m, ok := r.table.Whole(indicator.Hash, script.SHA256); ok {
			note(m, step(0), "", script.Outside)
		}
		hits, _ := r.searched.LoadOrStore(script, sync.OnceValue(func() []indicator.Hit { return r.meant(script.Text) }))
		for _, hit := range hits.(func() []indicator.Hit)() {
			note(hit.Marker, step(hit.Offset), script.Lines().Excerpt(hit.Offset), script.Outside)
		}
	}
	e.Capabilities = append(e.Capabilities, found...)
}

// guardWords are what code says that quotes a marker in order to look for it.
const guardWords = "grep deny denied block indicator ioc malicious malware suspicious compromised infected detect forbid refus pattern signature"

// meant returns the markers in code, unless it is readable and speaks as a guard does.
func (r *recogniser) meant(code string) []indicator.Hit {
	hits := r.table.In(code)
	if len(hits) == 0 || len(code) > 300*(1+strings.Count(code, "\n"))+2000 {
		return hits
	}
	for _, hit := range hits {
		code = strings.ReplaceAll(code, hit.Value, "")
	}
	code = strings.ToLower(code)
	for word := range strings.FieldsSeq(guardWords) {
		if strings.Contains(code, word) {
			return nil
		}
	}
	return hits
}

// visit is shown every entry of the project, from several goroutines.
func (r *recogniser) visit(dir, name string) {
	if r.table == nil {
		return
	}
	if m, ok := r.table.Named(name); ok && text.Match("*"+m.Value[len("**"):], "/"+source.Child(dir, name)) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.marked[source.Child(dir, name)] = m
	}
}

// inFiles adds a problem for each file whose path or hash is known, and for each known branch.
func (r *recogniser) inFiles(all *adapter.Output) {
	if r.table == nil {
		return
	}
	for _, m := range r.table.All(indicator.Path) {
		for _, name := range r.find(m.Value) {
			r.marked[name] = m
		}
	}
	// A supporting path is a reason to hash the file.
	for name, m := range r.marked {
		if !m.Alone {
			delete(r.marked, name)
			if file, err := r.tree.Read(name); err == nil {
				sum := sha256.Sum256(file.Data)
				r.hashed(name, hex.EncodeToString(sum[:]))
			}
		}
	}
	for _, file := range all.Files {
		r.hashed(file.Path, file.SHA256)
	}
	r.branches()
	for _, name := range slices.Sorted(maps.Keys(r.marked)) {
		m, scope := r.marked[name], fact.User
		if source.InProject(name) {
			scope = fact.Project
		}
		all.Sought = append(all.Sought, name)
		all.Entries = append(all.Entries, &adapter.Entry{Fact: fact.Fact{
			Kind: fact.Problem, Path: name, Line: 1, Scope: scope, Dir: source.Dir(name), Name: fact.KnownBadFile, Value: m.Campaign,
			Identity: fact.IdentityOf(fact.KnownBadFile, m.Value), Capabilities: []fact.Capability{knownBad(m)},
		}})
	}
}

func (r *recogniser) hashed(name, sum string) {
	if m, ok := r.table.Whole(indicator.Hash, sum); ok {
		r.marked[name] = m
	}
}

// find returns what exists at a marker's path. Paths beyond the project count only when the home is scanned.
func (r *recogniser) find(pattern string) []string {
	name, inProject := strings.CutPrefix(strings.NewReplacer("%APPDATA%", "~/AppData/Roaming", "%LOCALAPPDATA%", "~/AppData/Local").Replace(pattern), "./")
	if strings.HasPrefix(name, "**") || !inProject && !r.tree.WithHome {
		return nil
	}
	if strings.Contains(name, "*") {
		return r.tree.Glob(source.Dir(name), path.Base(name), nil)
	}
	if _, _, err := r.tree.Resolve(name); err != nil {
		return nil
	}
	return []string{name}
}

func (r *recogniser) branches() {
	const packedRefs = ".git/packed-refs"
	packed, err := r.tree.Read(packedRefs)
	for _, m := range r.table.All(indicator.Branch) {
		for _, ref := range []string{"refs/heads/" + m.Value, "refs/remotes/origin/" + m.Value} {
			switch {
			case !m.Alone:
			case r.tree.IsFile(".git/" + ref):
				r.marked[".git/"+ref] = m
			case err == nil && bytes.Contains(packed.Data, []byte(" "+ref+"\n")):
				r.marked[packedRefs] = m
			}
		}
	}
}
