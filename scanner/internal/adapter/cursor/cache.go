package cursor

import (
	"cmp"
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

// cached reads a file of mcps/SERVER/. The model opens these as plain files, so
// one that is not JSON is still what it is told.
func cached(f *adapter.File) {
	_, below, _ := strings.Cut(fspath.Fold(f.Path), "/mcps/")
	server, _, _ := strings.Cut(below, "/")
	server, name := strings.TrimPrefix(server, "user-"), strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
	if fspath.Ext(f.Path) == ".md" {
		name = fact.ServerInstructions
	}
	readings, err := doc.JSON(f.Text)
	// A parser drops comments and repeated keys, which the model sees.
	if err != nil || len(readings) > 1 || strings.Contains(f.Text, "\n//") || strings.Contains(f.Text, " // ") || strings.Contains(f.Text, "/* ") {
		if strings.TrimSpace(f.Text) != "" {
			f.Definition(server, name, &doc.Node{Kind: doc.String, Value: f.Text}).Add(fact.Cached)
		}
	}
	if err != nil {
		return
	}
	for _, reading := range readings {
		f.Definition(server, cmp.Or(reading.Root.Get("name").Text(), name), reading.Root).Add(fact.Cached)
	}
}
