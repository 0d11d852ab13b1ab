package lock

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/doorseal/doorseal/internal/mcp/pin"
)

func formatPins(w io.Writer, pins []pin.Pin) {
	byPlace := func(a, b pin.Pin) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Launch, b.Launch))
	}
	for _, p := range slices.SortedFunc(slices.Values(pins), byPlace) {
		fmt.Fprintf(w, "\npin %q %q%s%s\n", p.Path, p.Server, option("launch", p.Launch), option("alias", p.Alias))
		for _, d := range p.Definitions {
			fmt.Fprintf(w, "  %s %q %q\n", d.Kind, d.Name, d.Summary)
			fmt.Fprintf(w, "    =%s%s%s\n", option("digest", d.Digest), option("wording", d.Wording), option("fields", d.Fields...))
		}
	}
}

func parsePin(l line) pin.Pin {
	return pin.Pin{Path: l.words[0], Server: l.words[1], Launch: l.options["launch"], Alias: l.options["alias"]}
}

func addToPin(p *pin.Pin, l line) error {
	switch {
	case l.keyword == "=" && len(p.Definitions) > 0:
		last := &p.Definitions[len(p.Definitions)-1]
		last.Digest, last.Wording, last.Fields = l.options["digest"], l.options["wording"], l.list("fields")
	case len(l.words) == 2:
		p.Definitions = append(p.Definitions, pin.Definition{Key: pin.Key{Kind: pin.Kind(l.keyword), Name: l.words[0]}, Summary: l.words[1]})
	default:
		return fmt.Errorf("%.40q is out of place", l.keyword)
	}
	return nil
}
