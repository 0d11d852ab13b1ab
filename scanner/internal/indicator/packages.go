package indicator

import (
	_ "embed" // for the table
	"hash/crc32"
	"sort"
	"strconv"
	"strings"

	"github.com/doorseal/doorseal/internal/advisory"
)

// packages is sorted by ecosystem and name, so that it is searched as it lies.
//
//go:embed packages.tsv
var packages string

// PackagesID changes with the list.
func PackagesID() string { return strconv.Itoa(int(crc32.ChecksumIEEE([]byte(packages)))) }

// Package returns the marker for a listed version of a package, by OSV's name for its ecosystem.
// With no version, the newest is meant: a name that was once hijacked then only supports a suspicion.
func Package(ecosystem, name, version string) (marker Marker, found bool) {
	name = strings.ToLower(advisory.Canonical(ecosystem, name))
	key := ecosystem + "\t" + name + "\t"
	if ecosystem == "crates.io" {
		key = "Cargo\t" + name + "\t"
	}
	for line := range strings.Lines(rowsFrom(key)) {
		rest, listed := strings.CutPrefix(line, key)
		if !listed {
			break
		}
		row := strings.SplitN(rest, "\t", 3)
		marker = Marker{"package", name + " " + row[0], row[1], covers(ecosystem, row[0], version)}
		if found = marker.Alone || version == ""; marker.Alone {
			break
		}
	}
	if !found {
		return Marker{}, false
	}
	return marker, true
}

// rowsFrom returns the table from the first row that is not before key.
func rowsFrom(key string) string {
	_, body, _ := strings.Cut(packages, "\n")
	rowAt := func(offset int) string { return body[strings.LastIndexByte(body[:offset], '\n')+1:] }
	return body[sort.Search(len(body), func(offset int) bool { return rowAt(offset) >= key }):]
}

func covers(ecosystem, listed, version string) bool {
	from, onward := strings.CutPrefix(listed, ">=")
	if version == "" || version == from {
		return onward || version == from
	}
	order, err := advisory.Compare(ecosystem, version, from)
	return err == nil && (order == 0 || onward && order > 0)
}
