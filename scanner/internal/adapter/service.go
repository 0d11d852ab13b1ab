package adapter

import (
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

// AsService makes the entry one that the system starts, under a name. A stock
// system has dozens of its own, so those are [Shallow].
func (e *Entry) AsService(name string) *Entry {
	e.Add(fact.Service).Set(fact.AttrService, name)
	if e.Scope == fact.System {
		e.Depth = Shallow
	}
	return e
}

// ComesWithSystem is an [Adapter.Ignores] for links to the files of the system's packages.
func ComesWithSystem(tree *source.Tree, name string) bool {
	resolved, _, _ := tree.Resolve(name)
	return text.MatchAny("/usr/lib/* /lib/* /usr/share/* /System/*", resolved) && resolved != name
}
