//go:build linux

package image

import (
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/doorseal/doorseal/internal/sandbox/cache"
)

// Root plans the default root image: a shell, core utilities, git, CA certificates and programs. It
// reads them only if one has changed since the last plan, or a folder that was searched.
func Root(c *cache.Cache, path []string, workspace string, programs ...string) (*Tree, error) {
	t := NewTree(path, workspace)
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	inputs := slices.Concat([]string{self, workspace}, path, []string{""}, t.libraryDirs, []string{""}, programs)
	plan, err := c.Memo("plan", inputs, func(looks *cache.Looks) (plan []string, err error) {
		t.looks = looks
		defer func() { t.looks = nil }()
		looks.At(self) // another version may plan otherwise
		err = t.addDefaults(programs)
		for path, e := range t.entries {
			modified := ""
			if !e.modified.IsZero() {
				modified = strconv.FormatInt(e.modified.UnixNano(), 10)
			}
			plan = append(plan, path, strconv.Itoa(int(e.mode)), e.source, string(e.data), modified)
		}
		return plan, err
	})
	if err != nil {
		return nil, err
	}
	for fields := range slices.Chunk(plan, 5) {
		mode, _ := strconv.Atoi(fields[1]) // the cache has checked its sum
		e := entry{mode: fs.FileMode(mode), source: fields[2], data: []byte(fields[3])}
		if modified, err := strconv.ParseInt(fields[4], 10, 64); err == nil {
			e.modified = time.Unix(0, modified)
		}
		t.entries[fields[0]] = e
	}
	return t, nil
}
