package git

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/index"

	"github.com/doorseal/doorseal/internal/source"
)

// Tracked reports whether a file came, or will go, with the repository: it is in
// the index, or below a link or submodule that is. Where the index cannot be
// read, every file counts as tracked.
func (r *Repo) Tracked(name string) bool {
	tracked, err := r.tracked()
	for name = source.Fold(r.full(name)); err == nil && name != "." && name != "/"; name = path.Dir(name) {
		if tracked[name] {
			return true
		}
	}
	return err != nil
}

func (r *Repo) readIndex() (map[string]bool, error) {
	data, err := readFile(filepath.Join(r.gitDir, "index"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var decoded index.Index
	if err == nil {
		err = index.NewDecoder(bytes.NewReader(data)).Decode(&decoded)
	}
	tracked := make(map[string]bool, len(decoded.Entries))
	for _, entry := range decoded.Entries {
		tracked[source.Fold(strings.TrimSuffix(entry.Name, "/"))] = true
	}
	return tracked, err
}
