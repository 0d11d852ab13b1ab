package wrap

import (
	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/docedit"
	"github.com/doorseal/doorseal/internal/stub"
	"github.com/doorseal/doorseal/internal/text"
)

// Undone reports whether a config's new content keeps an entry, and takes its proxy away.
func Undone(name string, before, after []byte) (undone bool) {
	wrapped := map[string]bool{}
	eachMap(name, before, func(n *doc.Node) {
		if stub.ProxyProgram(n) != "" {
			wrapped[placeOf(n)] = true
		}
	})
	if len(wrapped) > 0 {
		eachMap(name, after, func(n *doc.Node) { undone = undone || wrapped[placeOf(n)] && stub.ProxyProgram(n) == "" })
	}
	return undone
}

// placeOf tells the entries of a list apart by their names.
func placeOf(n *doc.Node) string {
	if n.Parent.Is(doc.List) {
		return n.Parent.Path() + "\x00" + n.Get("name").Text()
	}
	return n.Path()
}

// eachMap visits those of every reading. What cannot be parsed has none, and is the gate's to report.
func eachMap(name string, data []byte, visit func(*doc.Node)) {
	readings, _ := docedit.FormatOf(name).Read(text.Decode(data))
	for _, reading := range readings {
		reading.Root.Walk(func(n *doc.Node) {
			if n.Is(doc.Map) {
				visit(n)
			}
		})
	}
}
