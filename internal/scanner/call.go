package scanner

import (
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/scanner/stock"
	"github.com/doorseal/doorseal/internal/source"
)

// A Call is what a command that an agent is about to run would do.
type Call struct {
	// Facts are empty unless the command does something that is worth a rule's time.
	Facts []fact.Fact
	// Changes are in the order of the code, with names in the tree for paths.
	Changes []flow.Change
	// Started holds the name and arguments of each program.
	Started [][]string
	// Err is set where the advisories could not be read.
	Err error
}

// Follow analyses one command line that starts in dir, a name in the tree. It reads only the files that the line reaches.
func (o Options) Follow(tree *source.Tree, dir string, language flow.Language, line string) *Call {
	call, a := &Call{}, newAnalyser(tree, nil)
	names := a.skimming.NewMachine(dir)
	a.skimming.Changed = func(c flow.Change) {
		if c.Path = names.TreeName(c.Path); c.From != "" {
			c.From = names.TreeName(c.From)
		}
		call.Changes = append(call.Changes, c)
	}
	a.skimming.Started = func(argv []flow.Value) {
		words := []string{flow.ProgramName(argv[0].Text)}
		for _, arg := range argv[1:] {
			words = append(words, arg.Text)
		}
		call.Started = append(call.Started, words)
	}
	e := &adapter.Entry{Effort: adapter.Glance, Fact: fact.Fact{Kind: fact.Command, Line: 1, Scope: fact.Project, Dir: dir, Name: "tool call", Value: line}}
	e.Starts("the command", &adapter.Run{Language: language, Code: line}).When(fact.Model)
	a.analyse(e, nil)
	packages := newSupply(tree, o)
	call.Facts = packages.inCall(e)
	call.Err = packages.failure()
	// What cannot be parsed of the line itself may still run.
	unread := slices.DeleteFunc(slices.Clone(e.Capabilities), func(c fact.Capability) bool { return c.Name != flow.Unread || len(c.Chain) > 0 || flow.IsPastLimit(c) })
	if sift(e) || len(unread) > 0 {
		e.Capabilities = append(e.Capabilities, unread...)
		call.Facts = append(call.Facts, assemble(&adapter.Output{Entries: []*adapter.Entry{e}}, a.skimming).Facts...)
	}
	return call
}

// Configures returns the folder for which a project's file is config, if it is. It searches only along the file's path.
func Configures(tree *source.Tree, name string) (dir string, ok bool) {
	d := newDiscovery(tree)
	for at := name; at != "." && !strings.HasPrefix(at, "../"); at = source.Dir(at) {
		d.offer(source.Dir(at), path.Base(at))
	}
	if c := d.configs[name]; c != nil {
		return c.Dir, true
	}
	return source.Dir(name), stock.Locker(name) != ""
}

// TopConfigs returns the names of the config of a project's top folder, with no walk of the rest.
func TopConfigs(tree *source.Tree) (names []string) {
	d := newDiscovery(tree)
	entries, _ := tree.ReadDir(".") // a scan reports a folder that cannot be listed
	for _, entry := range entries {
		d.offer(".", entry.Name())
	}
	configs, _ := d.result()
	for _, c := range configs {
		names = append(names, c.Path)
	}
	return names
}
