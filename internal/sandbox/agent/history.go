package agent

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/sandbox/wire"
	"github.com/doorseal/doorseal/internal/xdg"
)

// What is kept for one agent in one project. The oldest files go first.
const maxHistorySize, maxHistoryFiles = 256 << 20, 5000

// A History is an agent's conversations in one project. A guest wrote them, so they stay in an
// archive of doorseal's own, and only ever go back into a sandbox.
type History struct {
	// Patterns match the files, from the guest's home.
	Patterns []string
	path     string
}

// History returns the agent's history in a project.
func (p *Profile) History(project string) (*History, error) {
	state, err := xdg.State()
	h := &History{path: filepath.Join(state, "history", fmt.Sprintf("%s-%x.v1.tar", p.Name, sha256.Sum256([]byte(project))))}
	for _, pattern := range p.history {
		h.Patterns = append(h.Patterns, p.folder+"/"+pattern)
	}
	return h, err
}

// Load returns the files that were kept.
func (h *History) Load() ([]wire.HomeFile, error) {
	archive, err := os.Open(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	files, err := h.unpack(archive)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", h.path, err)
	}
	return files, nil
}

// Save adds the files in a guest's archive to those that are kept, which another run may have changed.
func (h *History) Save(archive io.Reader) error {
	sent, err := h.unpack(archive)
	if err != nil || len(sent) == 0 {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(h.path), 0o700); err != nil {
		return err
	}
	unlock, err := safefile.Lock(h.path + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	kept, err := h.Load()
	if err != nil {
		return err
	}
	newest, now := map[string]wire.HomeFile{}, time.Now().Truncate(time.Second)
	for _, file := range append(kept, sent...) {
		if file.Modified.After(now) { // it would win over all that comes later
			file.Modified = now
		}
		if !file.Modified.Before(newest[file.Name].Modified) {
			newest[file.Name] = file
		}
	}
	var packed bytes.Buffer
	out := tar.NewWriter(&packed)
	files := slices.SortedFunc(maps.Values(newest), func(a, b wire.HomeFile) int { return b.Modified.Compare(a.Modified) })
	for _, file := range files[:min(len(files), maxHistoryFiles)] {
		if packed.Len()+len(file.Data) > maxHistorySize {
			continue
		}
		if err := out.WriteHeader(&tar.Header{Name: file.Name, Size: int64(len(file.Data)), Mode: 0o600, ModTime: file.Modified}); err != nil {
			return err
		}
		if _, err := out.Write(file.Data); err != nil {
			return err
		}
	}
	if err := out.Close(); err != nil {
		return err
	}
	return safefile.WritePrivate(h.path, packed.Bytes())
}

// unpack takes only regular files that match a pattern, so that no config comes along.
func (h *History) unpack(archive io.Reader) (files []wire.HomeFile, err error) {
	const limit, maxName = 2 * maxHistorySize, 255
	reader, size := tar.NewReader(io.LimitReader(archive, limit)), int64(0)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		// A sparse file is larger than the archive that holds it.
		if size += min(header.Size, limit+1); size > limit {
			return nil, fmt.Errorf("it is larger than %d MiB", limit>>20)
		}
		matches := func(pattern string) bool { ok, _ := path.Match(pattern, header.Name); return ok }
		if header.Typeflag != tar.TypeReg || !fs.ValidPath(header.Name) || len(path.Base(header.Name)) > maxName || !slices.ContainsFunc(h.Patterns, matches) {
			continue
		}
		data, err := io.ReadAll(reader)
		if err != nil {
			return nil, err
		}
		files = append(files, wire.HomeFile{Name: header.Name, Data: data, Modified: header.ModTime})
	}
}
