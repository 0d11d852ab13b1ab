// Package scanner turns a tree into facts: it finds the files that adapters
// know, has them read, and follows what they start.
package scanner

//go:generate go test -run TestAdapterList -update
//go:generate go test -run TestToolsTable -update

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/scanner/indicator"
	"github.com/doorseal/doorseal/internal/scanner/queue"
	"github.com/doorseal/doorseal/internal/scanner/stock"
	"github.com/doorseal/doorseal/internal/source"
)

// Result is what a scan found.
type Result struct {
	// Facts are in the order of their files and lines, with secrets redacted.
	Facts []fact.Fact
	// Files are those that were read, by name.
	Files []fact.File
	// Sought names every file that was looked for, found or not. Creating or
	// changing one may change the facts.
	Sought []string
	// Lockfiles were read too, but are never sealed.
	Lockfiles []string
	// Err is set where the advisories could not be read, so that the facts may lack some.
	Err error
}

// Options are the caller's choices.
type Options struct {
	// NoIndicators leaves known hashes and markers out, so that behaviour alone is judged.
	NoIndicators bool
	// Advisories, if set, are what packages are looked up in, besides the embedded list.
	Advisories *advisory.Index
	// Memory, if set, spares parsing a large lockfile again.
	Memory stock.Memory
	// table stands in for the embedded indicators, in tests.
	table *indicator.Table
}

// Digest identifies all that a scan depends on, besides the program and the tree.
func (o Options) Digest() string {
	return fact.Digest(strconv.FormatBool(o.NoIndicators), cmp.Or(o.Advisories, &advisory.Index{}).Digest())
}

// Scan is [Options.Scan] with the defaults.
func Scan(tree *source.Tree) *Result { return Options{}.Scan(tree) }

// Scan reads a tree. It cannot fail: what it cannot read becomes a [fact.Problem].
func (o Options) Scan(tree *source.Tree) *Result {
	all, known := &adapter.Output{}, newRecogniser(tree, o)
	packages := newSupply(tree, o)
	configs, problems := discover(tree, func(dir, name string) { known.visit(dir, name); packages.visit(dir, name) })
	readAll(all, configs, problems)
	followRedirects(tree, all, configs)
	all.Entries = withoutSecondReadings(withoutRepeats(all.Entries))

	a := newAnalyser(tree, all.Entries)
	drops := make([]map[string]flow.Value, len(all.Entries))
	queue.Run(len(all.Entries), func(i int, turn *queue.Turn) {
		e := all.Entries[i]
		drops[i] = a.analyse(e, turn)
		known.inEntry(e, a.worldOf(e))
	})
	a.followHandovers(all.Entries, drops)
	packages.survey(all.Entries)
	all.Entries = slices.DeleteFunc(all.Entries, func(e *adapter.Entry) bool { return !sift(e) })
	known.inFiles(all)
	return packages.addTo(assemble(all, a.world))
}

func readAll(all *adapter.Output, configs []*config, problems []*adapter.Entry) {
	outputs := make([]*adapter.Output, len(configs))
	queue.Run(len(configs), func(i int, turn *queue.Turn) {
		configs[i].Turn, configs[i].Store = turn, &all.Store
		outputs[i] = configs[i].read()
	})
	all.Entries = append(all.Entries, problems...)
	for _, output := range outputs {
		all.Entries = append(all.Entries, output.Entries...)
		all.Files = append(all.Files, output.Files...)
		all.Sought = append(all.Sought, output.Sought...)
	}
}

// withoutRepeats drops the entries of a file that several others included.
func withoutRepeats(entries []*adapter.Entry) []*adapter.Entry {
	type identity struct {
		path, digest string
		line         int
		start        fact.Start
	}
	// Two equal hooks on one line are two facts, and were read together.
	lastSeen := map[identity]int{}
	firstOfFile := 0
	var kept []*adapter.Entry
	for i, e := range entries {
		if i > 0 && e.Path != entries[i-1].Path {
			firstOfFile = i
		}
		id := identity{e.Path, e.Digest, e.Line, e.Start}
		if at, seen := lastSeen[id]; !seen || at >= firstOfFile && e.Kind != fact.Instruction {
			lastSeen[id] = i
			kept = append(kept, e)
		}
	}
	return kept
}

// withoutSecondReadings drops a text that was imported, or found in a skill, and is also read in its own right.
func withoutSecondReadings(entries []*adapter.Entry) []*adapter.Entry {
	isSecond := func(e *adapter.Entry) bool { return e.Name == "import" || e.Name == "skill file" }
	own := map[string]fact.Start{}
	for _, e := range entries {
		if e.Kind == fact.Instruction && !isSecond(e) && len(e.Prompts) == 1 && e.Prompts[0].Field == "" {
			own[e.Path] = e.Start
		}
	}
	return slices.DeleteFunc(entries, func(e *adapter.Entry) bool {
		start, read := own[e.Path]
		return read && e.Kind == fact.Instruction && isSecond(e) && (start == fact.Auto || start == e.Start)
	})
}
