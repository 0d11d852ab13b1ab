package indicator

import (
	_ "embed" // for the table
	"strings"

	"golang.org/x/mod/semver"
)

// packages is searched as it lies: a scan names a handful, and an index would cost more than it saves.
//
//go:embed packages.tsv
var packages string

// Package returns the marker for a listed version of a package. With no version,
// the newest is meant: a name that was once hijacked then only supports a suspicion.
func Package(ecosystem, name, version string) (marker Marker, found bool) {
	if ecosystem == "PyPI" {
		name = strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
	}
	key := "\n" + ecosystem + "\t" + name + "\t"
	for _, rest, more := strings.Cut(packages, key); more; _, rest, more = strings.Cut(rest, key) {
		row := strings.SplitN(rest, "\t", 3)
		from, onward := strings.CutPrefix(row[0], ">=")
		switch {
		case row[0] == version, onward && (version == "" || semver.Compare("v"+version, "v"+from) >= 0):
			return Marker{"package", name + " " + row[0], row[1], true}, true
		case version == "":
			marker, found = Marker{"package", name + " " + row[0], row[1], false}, true
		}
	}
	return marker, found
}
