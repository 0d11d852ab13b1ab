package held

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/sandbox/change"
	"github.com/doorseal/doorseal/internal/source"
)

// Land plans and applies, while no other run does so in the same folder.
func (w *Work) Land(ctx context.Context, gate Gate, choice Choice) error {
	if w.Empty() {
		return nil
	}
	name, err := inStore(fmt.Sprintf("locks/%.16x", sha256.Sum256([]byte(w.Dir))))
	if err != nil {
		return err
	}
	unlock, err := safefile.Lock(name)
	if err != nil {
		return err
	}
	defer unlock()
	_ = os.RemoveAll(filepath.Join(string(w.Dir), w.staging())) // what a kill left; apply tells if it is in the way
	if err := w.Plan(ctx, gate, choice); err != nil {
		return err
	}
	if err := w.apply(); err != nil {
		return err
	}
	w.applyRefs()
	return nil
}

// apply makes the ready changes. None is made until every new file is on the disk, and each is
// then one rename. If it is cut short, landing again completes it.
func (w *Work) apply() error {
	ready := slices.DeleteFunc(slices.Clone(w.Changes), func(c *Change) bool { return !c.ready() })
	if len(ready) == 0 {
		return nil
	}
	root, err := os.OpenRoot(string(w.Dir))
	if err != nil {
		return err
	}
	defer root.Close()
	staging := w.staging()
	if err := root.Mkdir(staging, 0o700); err != nil {
		return err
	}
	defer func() { _ = root.RemoveAll(staging) }() // it holds what was replaced
	staged := func(i int) string { return path.Join(staging, strconv.Itoa(i)) }
	for i, c := range ready {
		if err := w.stage(root, c, staged(i)); err != nil {
			return c.failure(err)
		}
	}

	host := source.Folder(w.Dir)
	// What goes, goes from the inside out. What comes, comes from the outside in.
	for i, c := range slices.Backward(ready) {
		name := string(c.Path)
		if !c.removes() || c.halfDone(stateOf(host, name)) {
			continue
		}
		if done, err := exchange(root, staged(i)+".old", name, c.Before); err != nil {
			return c.failure(err)
		} else if !done {
			c.Verdict = changedMeanwhile
		} else if c.After.Kind == change.Absent {
			c.Status = Applied
		}
	}
	for i, c := range ready {
		if !c.ready() {
			continue
		}
		expected := c.Before
		if c.removes() {
			expected = State{Kind: change.Absent}
		}
		if done, err := exchange(root, staged(i), string(c.Path), expected); err != nil {
			return c.failure(err)
		} else if !done {
			c.Verdict = changedMeanwhile
		} else {
			c.Status = Applied
		}
	}
	// The stored work is deleted next.
	synced := map[string]bool{}
	for _, c := range ready {
		if dir := path.Dir(string(c.Path)); !synced[dir] && isFolder(host, dir) {
			safefile.SyncFolder(filepath.Join(string(w.Dir), dir))
			synced[dir] = true
		}
	}
	return nil
}

func (w *Work) staging() string { return ".doorseal-" + w.ID + ".tmp" }

// exchange puts what is staged, which may be nothing, in the place of what is expected at name.
// It reports false if something else is there, even something written at the last moment.
func exchange(root *os.Root, staged, name string, expected State) (bool, error) {
	host := source.Folder(root.Name())
	switch {
	case !isFolder(host, path.Dir(name)) || stateOf(host, name) != expected:
		return false, nil
	case expected.Kind == change.Folder: // which fails unless it is empty
		return true, root.Remove(name)
	}
	if err := safefile.Exchange(root, staged, name); err != nil {
		return false, err
	}
	if displaced := stateOf(host, staged); displaced != expected && displaced.Kind != change.Absent {
		return false, safefile.Exchange(root, staged, name)
	}
	return true, nil
}

// halfDone reports whether what had to go first is gone, as after an apply that was cut short.
func (c *Change) halfDone(now State) bool {
	return c.removes() && now.Kind == change.Absent && c.After.Kind != change.Absent
}

// removes reports whether something must go that no rename can replace.
func (c *Change) removes() bool {
	return c.Before.Kind != change.Absent && (c.After.Kind == change.Absent || c.After.Kind == change.Folder || c.Before.Kind == change.Folder)
}

func (c *Change) failure(err error) error {
	return fmt.Errorf("cannot write %s: %w", c.Path, source.Cause(err))
}

func (w *Work) stage(root *os.Root, c *Change, name string) error {
	switch c.After.Kind {
	case change.Folder:
		return root.Mkdir(name, 0o777)
	case change.Link:
		return root.Symlink(string(c.After.Target), name)
	case change.Absent:
		return nil
	}
	content, err := w.Content(c)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, c.Mode&0o755|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if old, statErr := root.Lstat(string(c.Path)); statErr == nil && old.Mode().IsRegular() {
		err = cmp.Or(err, file.Chmod(c.keptMode(old.Mode().Perm())))
	}
	return cmp.Or(err, file.Sync(), file.Close())
}

// keptMode is the host's own permissions, with the right to run as the sandbox left it.
func (c *Change) keptMode(old fs.FileMode) fs.FileMode {
	switch {
	case c.After.Executable == c.Before.Executable:
		return old
	case c.After.Executable:
		return old | 0o100 | old&0o044>>2
	}
	return old &^ 0o111
}
