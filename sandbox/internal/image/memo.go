//go:build linux

package image

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/doorseal/doorseal/internal/readset"
	"github.com/doorseal/doorseal/internal/state/cache"
	"github.com/doorseal/doorseal/internal/workspace/filter"
)

// Root plans the default root image: a shell, core utilities, git, CA certificates, programs, and what
// git's filters need. It reads them only if one has changed since the last plan, or a folder that was searched.
func Root(c *cache.Cache, path []string, workspace string, filters []filter.Need, programs ...string) (*Tree, error) {
	t := NewTree(path, workspace)
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	inputs := slices.Concat([]string{self, workspace}, path, []string{""}, t.libraryDirs, []string{fmt.Sprint(filters)}, programs)
	plan, err := c.Memo("plan", inputs, func(reads *readset.Recorder) (plan []string, err error) {
		t.reads = reads
		defer func() { t.reads = nil }()
		reads.At(self) // another version may plan otherwise
		err = t.addDefaults(programs)
		for _, need := range filters {
			t.addFilter(need)
		}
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
