// Package advisory keeps OSV's advisories on disk, and finds those for a package.
package advisory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/state"
)

const indexName = "index"

// Days returns the age of data in whole days.
func Days(asOf time.Time) int { return max(int(time.Since(asOf).Hours()/24), 0) }

// Old reports whether there is data, and it is old enough to say so.
func Old(asOf time.Time) bool { return !asOf.IsZero() && Days(asOf) >= 14 }

// An Index is the data as it was when it was opened, whatever is imported later. The zero Index has none.
type Index struct {
	path string
	file *os.File
	*reader
}

// An Ecosystem sums up the data for one of OSV's ecosystems.
type Ecosystem struct {
	Name       string `json:"name"`
	Advisories int    `json:"advisories"`
	Malicious  int    `json:"malicious"`
	// AsOf is how recent its archive was. It is zero if there was none, and the
	// advisories came with those of another ecosystem.
	AsOf time.Time `json:"as_of,omitzero"`
}

// Folder returns where the data is kept. That is not the cache, since imported data cannot be made again.
func Folder() (string, error) { return state.Dir("advisories") }

// Open opens this user's data, and reads only its summary. With no data, the Index matches nothing.
func Open() (*Index, error) {
	folder, err := Folder()
	if err != nil {
		return &Index{}, nil // no home, so nothing was imported
	}
	// On Windows, only a file that was opened in a root can be replaced while it is open.
	file, err := os.OpenInRoot(folder, indexName)
	if errors.Is(err, fs.ErrNotExist) {
		return &Index{}, nil
	}
	if err != nil {
		return nil, unreadable(filepath.Join(folder, indexName), err)
	}
	x := &Index{path: filepath.Join(folder, indexName), file: file}
	info, err := file.Stat()
	if err == nil {
		x.reader, err = newReader(file, info.Size())
	}
	if err != nil {
		file.Close()
		return nil, unreadable(x.path, err)
	}
	return x, nil
}

func unreadable(path string, cause error) error {
	err := fmt.Errorf("cannot read the advisories in %s: %w", path, fspath.Cause(cause))
	switch {
	case errors.Is(cause, errDamaged):
		return hint.With(err, `replace them with "doorseal db update" or "doorseal db import"`)
	case errors.Is(cause, errNewer):
		return hint.With(err, "upgrade doorseal, or delete that file and import again")
	}
	return err
}

// Close lets go of the file. An Index that is dropped does so too, in time.
func (x *Index) Close() {
	if x.file != nil {
		x.file.Close()
	}
}

// Digest identifies the data. It is empty if there is none.
func (x *Index) Digest() string {
	if x.reader == nil {
		return ""
	}
	return x.summary.Digest
}

// Ecosystems returns what there is data for, by name.
func (x *Index) Ecosystems() []Ecosystem {
	if x.reader == nil {
		return nil
	}
	return slices.Clone(x.summary.Ecosystems)
}

// AsOf returns how recent the least recent ecosystem's data is, or zero if there is none.
func (x *Index) AsOf() (oldest time.Time) {
	for _, e := range x.Ecosystems() {
		if !e.AsOf.IsZero() && (oldest.IsZero() || e.AsOf.Before(oldest)) {
			oldest = e.AsOf
		}
	}
	return oldest
}

// Verify reads all of the data, and returns an error if any is damaged.
func (x *Index) Verify() error {
	if x.reader == nil {
		return nil
	}
	if err := x.each(func([]byte) error { return nil }); err != nil {
		return unreadable(x.path, err)
	}
	return nil
}

func (x *Index) entries(ecosystem, name string) ([]*entry, error) {
	if x.reader == nil {
		return nil, nil
	}
	ecosystem = base(ecosystem)
	entries, err := x.find(ecosystem, Canonical(ecosystem, name))
	if err != nil {
		return nil, unreadable(x.path, err)
	}
	return entries, nil
}
