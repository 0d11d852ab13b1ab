package restore

import (
	"bytes"
	"crypto/sha256"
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

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/xdg"
)

const itemVersion = 1

// An Item is a file or link that was put in quarantine.
type Item struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Folder is the project or the home, and Name the place below it, with slashes.
	Folder string `json:"folder"`
	Name   string `json:"name"`
	Content
	Time time.Time `json:"time"`
	// Reasons are the rules that put it there.
	Reasons []string `json:"reasons"`
}

// Content tells one state of a file from another. The zero value is that of no file.
type Content struct {
	// Mode is as chmod takes it, in octal.
	Mode   string `json:"mode,omitempty"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256,omitempty"`
	// Link is set for a symbolic link, whose target is its data.
	Link bool `json:"link,omitempty"`
}

// Path returns where the item was.
func (i *Item) Path() string { return filepath.Join(i.Folder, filepath.FromSlash(i.Name)) }

func quarantineDir() (string, error) {
	dir, err := xdg.State()
	return filepath.Join(dir, "quarantine"), err
}

// hold puts what is at an entry of a place's folder in quarantine, as the place's, if anything is
// there. It leaves the entry as it was. When it returns, the item would outlast a power cut.
func hold(p *place, entry string, reasons []string) (*Item, error) {
	dir, err := quarantineDir()
	if err != nil {
		return nil, err
	}
	data, err := safefile.Create(filepath.Join(dir, incoming), 0o600)
	if err != nil {
		return nil, err
	}
	defer data.Discard()
	content, err := p.read(entry, data)
	if err != nil || content == (Content{}) {
		return nil, err
	}
	// A writer that plants the same thing again and again fills no disk.
	id := fact.Digest(p.folder, p.name, fmt.Sprint(content))[:12]
	item := &Item{itemVersion, id, p.folder, p.name, content, time.Now().UTC(), reasons}
	if err := data.Commit(filepath.Join(dir, id+".data")); err != nil {
		return nil, err
	}
	record, _ := json.MarshalIndent(item, "", "  ") // it holds only strings and numbers
	if err := safefile.WritePrivate(filepath.Join(dir, id+".json"), append(record, '\n')); err != nil {
		return nil, err
	}
	safefile.SyncFolder(dir)
	return item, nil
}

// List returns the items, oldest first. One that cannot be read gives an error, and hides no other.
func List() ([]*Item, error) {
	dir, err := quarantineDir()
	var entries []fs.DirEntry
	if err == nil {
		entries, err = os.ReadDir(dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	items := []*Item{}
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			if item, broken := Find(id); broken == nil {
				items = append(items, item)
			} else if err == nil {
				err = broken
			}
		}
	}
	slices.SortFunc(items, func(a, b *Item) int { return a.Time.Compare(b.Time) })
	return items, err
}

// Find returns the item with an id.
func Find(id string) (*Item, error) {
	dir, err := quarantineDir()
	if err != nil {
		return nil, err
	}
	record, err := os.ReadFile(filepath.Join(dir, id+".json"))
	if errors.Is(err, fs.ErrNotExist) || strings.Trim(id, "0123456789abcdef") != "" {
		return nil, hint.With(fmt.Errorf("nothing in quarantine has the id %q", id), `"doorseal quarantine list" shows the ids`)
	}
	item := &Item{}
	if err == nil {
		err = json.Unmarshal(record, item)
	}
	switch {
	case item.Version > itemVersion:
		return nil, hint.With(fmt.Errorf("the item %s is from a newer doorseal", id), "install a newer doorseal")
	case err == nil && (item.Version < 1 || item.ID != id || !filepath.IsAbs(item.Folder) || !filepath.IsLocal(item.Name)):
		err = errors.New("its record is incomplete")
	}
	if err != nil {
		return nil, fmt.Errorf("the item %s cannot be read: %w", id, source.Cause(err))
	}
	return item, nil
}

// Data returns the item's bytes, once they have been checked against its record.
func (i *Item) Data() ([]byte, error) {
	dir, err := quarantineDir()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(dir, i.ID+".data"))
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(data)) != i.SHA256 {
		err = errors.New("its bytes have changed")
	}
	if err != nil {
		return nil, fmt.Errorf("the item %s is damaged: %w", i.ID, source.Cause(err))
	}
	return data, nil
}

// Release puts the item back where it was, and keeps it in quarantine too. It
// returns the item for what stood there, if something else did.
func (i *Item) Release() (displaced *Item, err error) {
	data, err := i.Data()
	if err != nil {
		return nil, err
	}
	if err = os.MkdirAll(i.Folder, 0o755); err == nil {
		displaced, err = replace(i.Folder, i.Name, nil, &replacement{i.Content, bytes.NewReader(data)}, []string{"release"})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot release %s to %s: %w", i.ID, i.Path(), source.Cause(err))
	}
	return displaced, nil
}

// A replacement is what is to be at a place.
type replacement struct {
	Content
	data io.Reader
}
