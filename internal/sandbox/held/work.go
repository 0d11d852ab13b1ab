// Package held brings a sandbox's work back to the host. All of it is first stored in the state
// folder. A plan then says what may be applied, and the rest stays there until someone decides.
package held

import (
	"archive/zip"
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/sandbox/change"
	"github.com/doorseal/doorseal/internal/xdg"
)

const (
	version      = 1
	manifestName = "work.json"
)

// Work is what one run changed, less what has been applied.
type Work struct {
	Version int         `json:"version"`
	ID      string      `json:"id"`
	Dir     change.Name `json:"dir"`
	Program string      `json:"program"`
	Time    time.Time   `json:"time"`
	// Finished is set once the sandbox's last report has arrived whole.
	Finished bool            `json:"finished"`
	CopyOut  change.Patterns `json:"copyOut,omitempty"`
	// Changes are in the order of their paths, so a folder comes before what it holds.
	Changes []*Change `json:"changes"`
	Refs    []*Ref    `json:"refs,omitempty"`

	// Ignored names what changed and stayed inside. It is not stored.
	Ignored []string `json:"-"`
	stamp   string
	entries int
	archive *zip.ReadCloser
	opened  fs.FileInfo
}

// A Change is one path, as the snapshot had it and as the sandbox left it.
type Change struct {
	Path   change.Name `json:"path"`
	Before State       `json:"before"`
	After  State       `json:"after"`
	// Content names the archive's entry for a file, and Mode is the file's permissions inside.
	Content string      `json:"content,omitempty"`
	Size    int64       `json:"size,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	Verdict
}

// A Verdict is what the last plan said.
type Verdict struct {
	Status Status `json:"status,omitempty"`
	Why    string `json:"why,omitempty"`
}

// Status says what becomes of a change.
type Status string

// The statuses.
const (
	Ready    Status = "ready"
	Applied  Status = "applied"
	Review   Status = "held"     // a person may approve it
	Blocked  Status = "blocked"  // it brings a finding that blocks
	Conflict Status = "conflict" // the host has changed too
	Refused  Status = "refused"  // it is never applied
)

// New returns the empty work of a run in dir.
func New(dir, program string, copyOut change.Patterns) *Work {
	var id [4]byte
	rand.Read(id[:])
	return &Work{Version: version, ID: hex.EncodeToString(id[:]), Dir: change.Name(dir), Program: program, CopyOut: copyOut}
}

func inStore(name string) (string, error) {
	state, err := xdg.State()
	return filepath.Join(state, "held", name), err
}

// IDs lists the stored work.
func IDs() ([]string, error) {
	dir, err := inStore("")
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".zip"); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Open reads stored work, which the caller must close.
func Open(id string) (*Work, error) {
	if ids, err := IDs(); err != nil || !slices.Contains(ids, id) {
		return nil, cmp.Or(err, hint.With(fmt.Errorf("no held work is called %q", id), `"doorseal held" lists it`))
	}
	w := &Work{ID: id}
	err := w.reopen()
	var manifest []byte
	if err == nil {
		manifest, err = fs.ReadFile(w.archive, manifestName)
	}
	if err == nil {
		err = json.Unmarshal(manifest, w)
	}
	if w.Version > version {
		err = hint.With(fmt.Errorf("it has version %d", w.Version), "a newer doorseal stored it: use that one")
	} else if err == nil && (w.ID != id || slices.Contains(w.Changes, nil) || slices.Contains(w.Refs, nil)) {
		err = errors.New("it is damaged")
	}
	if err != nil {
		w.Close()
		return nil, fmt.Errorf("cannot read the held work %s: %w", id, err)
	}
	return w, nil
}

func (w *Work) reopen() error {
	w.Close()
	name, err := inStore(w.ID + ".zip")
	if err == nil {
		w.opened, err = os.Stat(name)
	}
	if err == nil {
		w.archive, err = zip.OpenReader(name)
	}
	return err
}

// Close releases the archive.
func (w *Work) Close() {
	if w.archive != nil {
		_ = w.archive.Close() // it was only read
		w.archive = nil
	}
}

// Content returns the new content of a file.
func (w *Work) Content(c *Change) (io.ReadCloser, error) { return w.archive.Open(c.Content) }

// Empty reports whether there is nothing to keep.
func (w *Work) Empty() bool { return len(w.Changes)+len(w.Refs) == 0 }

// Discard deletes the stored work.
func (w *Work) Discard() error {
	name, err := inStore(w.ID + ".zip")
	if err != nil {
		return err
	}
	safefile.Sweep(name) // half of a checkpoint
	if err := os.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Save stores the verdicts, and drops what was applied. It reports whether anything is left.
func (w *Work) Save() (bool, error) {
	if !w.Finished && w.superseded() {
		return true, nil
	}
	left := *w
	left.archive = nil
	defer left.Close()
	left.Changes = slices.DeleteFunc(slices.Clone(w.Changes), func(c *Change) bool { return c.Status == Applied })
	left.Refs = slices.DeleteFunc(slices.Clone(w.Refs), func(r *Ref) bool { return r.Status == Applied })
	// A name that came without content is no work to keep.
	if !slices.ContainsFunc(left.Changes, func(c *Change) bool { return c.After.comesBack() }) {
		left.Changes = nil
	}
	if left.Empty() {
		return false, w.Discard()
	}
	return true, left.store(func(out *zip.Writer) error {
		needed := map[string]bool{}
		for _, c := range left.Changes {
			needed[c.Content] = true
		}
		for _, file := range w.archive.File {
			if !needed[file.Name] && (len(left.Refs) == 0 || !strings.HasPrefix(file.Name, objectFolder)) {
				continue
			}
			if err := out.Copy(file); err != nil {
				return err
			}
		}
		return nil
	})
}

// superseded reports whether a run that was still going has stored newer work since this was read.
func (w *Work) superseded() bool {
	name, _ := inStore(w.ID + ".zip") // it was found before
	now, err := os.Stat(name)
	return err == nil && !os.SameFile(now, w.opened)
}

// store replaces the archive with one of what fill writes and the manifest, whole or not at all.
func (w *Work) store(fill func(*zip.Writer) error) error {
	name, err := inStore(w.ID + ".zip")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	temp, err := safefile.Create(name, 0o600)
	if err != nil {
		return err
	}
	defer temp.Discard()
	out := zip.NewWriter(temp)
	if err := fill(out); err != nil {
		return err
	}
	if w.Empty() {
		return w.Discard()
	}
	manifest, err := out.Create(manifestName)
	if err != nil {
		return err
	}
	if err := cmp.Or(json.NewEncoder(manifest).Encode(w), out.Close()); err != nil {
		return err
	}
	if err := temp.Commit(name); err != nil {
		return err
	}
	return w.reopen()
}
