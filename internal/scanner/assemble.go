package scanner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// Longest value and quotation that a fact keeps.
const (
	maxValue   = 500
	maxExcerpt = 200
)

// assemble adds the scripts and packages that the entries reach, and makes the whole fit to be shown.
func assemble(output *adapter.Output, world *flow.World) *Result {
	result := &Result{Files: output.Files, Sought: append(output.Sought, world.Sought()...)}
	scripts := map[string]*fact.Fact{}
	for _, e := range output.Entries {
		markCapabilities(&e.Fact)
		result.Facts = append(result.Facts, e.Fact)
		for _, c := range e.Capabilities {
			switch {
			case c.Name == flow.RunsPackage:
				result.Facts = append(result.Facts, packageFact(e, c))
			case c.Name == flow.RunsRecipe:
				if script, err := world.Load(c.Target); err == nil {
					part := &flow.Script{Name: script.Name, Outside: script.Outside, Digest: c.Attrs["digest"]}
					recipe := scriptFact(e, c, part)
					recipe.Name = c.Attrs["name"]
					scripts[c.Target+"#"+recipe.Name] = firmer(scripts[c.Target+"#"+recipe.Name], recipe)
					result.Files = append(result.Files, fact.File{Path: script.Name, SHA256: script.SHA256, Outside: script.Outside})
				}
			case c.Name == flow.RunsFile && !c.Has(flow.Missing):
				if script, _ := world.Load(c.Target); script.SHA256 != "" {
					scripts[c.Target] = firmer(scripts[c.Target], scriptFact(e, c, script))
					result.Files = append(result.Files, fact.File{Path: script.Name, SHA256: script.SHA256, Outside: script.Outside})
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		result.Facts = append(result.Facts, *scripts[name])
	}
	for i := range result.Facts {
		sanitise(&result.Facts[i])
	}
	fact.Identify(result.Facts)
	slices.SortFunc(result.Files, func(a, b fact.File) int { return strings.Compare(a.Path, b.Path) })
	slices.Sort(result.Sought)
	result.Files, result.Sought = slices.Compact(result.Files), slices.Compact(result.Sought)
	return result
}

// markCapabilities grades changes to what does not run by itself: a workflow, a
// package script or a task may change, so long as it gains no trigger or capability.
func markCapabilities(f *fact.Fact) {
	if f.Kind == fact.Command && f.Start != fact.Auto && f.Start != fact.Model {
		f.Marks = nil
		if f.Start != fact.Manual {
			for trigger := range strings.SplitSeq(f.Trigger, ", ") {
				f.Marks = append(f.Marks, "starts on "+trigger)
			}
		}
	}
	if f.Kind == fact.Instruction {
		return // its marks are the commands that it names
	}
	for _, c := range f.Capabilities {
		if c.Name != flow.RunsFile && c.Name != flow.RunsRecipe && !c.Has(flow.Outside) {
			f.Marks = append(f.Marks, c.Name+" "+c.Target)
		}
	}
}

func scriptFact(e *adapter.Entry, c fact.Capability, script *flow.Script) *fact.Fact {
	f := &fact.Fact{
		Kind: fact.Script, Path: script.Name, Line: 1, Tool: e.Tool, Scope: e.Scope, Dir: e.Dir, Name: "script",
		Trigger: e.Trigger, Start: e.Start, Click: e.Click, Outside: script.Outside, Digest: script.Digest,
	}
	if c.Has(flow.Opaque) {
		f.Add(flow.Opaque)
	}
	if e.Scope == fact.Project && source.InHome(script.Name) {
		f.Scope = fact.User
	}
	// What runs by itself is sealed byte for byte; the rest, by what its callers can do.
	if e.Kind != fact.Instruction && (e.Start == fact.Auto || e.Start == fact.Install || e.Start == fact.Model) {
		f.Marks = []string{script.Digest}
	}
	return f.Set("from", e.Path)
}

// firmer picks, of two facts for one script, the one whose changes matter more.
func firmer(a, b *fact.Fact) *fact.Fact {
	rank := func(f *fact.Fact) int {
		return slices.Index([]fact.Start{fact.Manual, fact.CI, fact.Model, fact.Install, fact.Auto}, f.Start) + 10*len(f.Marks)
	}
	if a == nil || rank(b) > rank(a) {
		return b
	}
	return a
}

func packageFact(e *adapter.Entry, c fact.Capability) fact.Fact {
	f := fact.Fact{
		Kind: fact.Package, Path: e.Path, Line: e.Line, Offset: e.Offset, Tool: e.Tool, Scope: e.Scope, Dir: e.Dir, Excerpt: e.Excerpt,
		Name: c.Target, Value: c.Attrs["version"], Trigger: e.Trigger, Start: e.Start, Click: e.Click,
		Traits: c.Traits, Attrs: maps.Clone(c.Attrs), Outside: e.Outside || c.Has(flow.Outside),
		Digest: fact.Digest(c.Attrs["ecosystem"], c.Target, c.Attrs["version"]),
	}
	return *f.Set("from", string(e.Kind))
}

// sanitise is the one place where secrets, and text from outside the scanned root, are taken out.
func sanitise(f *fact.Fact) {
	const withheld = "(outside the scanned folder)"
	quote := func(s string, limit int) string {
		return text.Clip(redact.Text(text.Clip(s, 2*limit)), limit)
	}
	if masked := redact.Field(f.Name, f.Value); f.Kind == fact.Env && masked != f.Value {
		f.Value, f.Excerpt = masked, strings.ReplaceAll(f.Excerpt, f.Value, masked)
	}
	f.Name, f.Trigger = quote(f.Name, maxExcerpt), quote(f.Trigger, maxExcerpt)
	f.Value, f.Excerpt = quote(f.Value, maxValue), quote(f.Excerpt, maxExcerpt)
	if f.Outside {
		f.Excerpt = ""
		if f.Value != "" && f.Kind != fact.Problem {
			f.Value = withheld
		}
	}
	for i, mark := range f.Marks {
		f.Marks[i] = redact.Text(mark)
	}
	f.Capabilities = slices.Clone(f.Capabilities)
	for i := range f.Capabilities {
		c := &f.Capabilities[i]
		c.Target, c.Evidence = quote(c.Target, maxValue), cmp.Or(quote(c.Evidence, maxExcerpt), f.Excerpt)
		c.Attrs = maps.Clone(c.Attrs)
		for key, value := range c.Attrs {
			c.Attrs[key] = quote(value, maxValue)
		}
		if f.Outside || c.Has(flow.Outside) {
			c.Evidence = ""
			maps.DeleteFunc(c.Attrs, func(key, _ string) bool { return key == "args" || key == "prompt" || key == "text" })
			if url, ok := c.Attrs["url"]; ok {
				c.Attrs["url"], _, _ = strings.Cut(url, "?")
			}
		}
	}
}
