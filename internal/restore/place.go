package restore

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/doorseal/doorseal/internal/safefile"
)

var errChanged = errors.New("it changed after the plan was made")

// A place is a name in a folder that is held open, and that was reached through no link.
type place struct {
	folder, name string
	// parent is nil where a folder on the way is missing.
	parent *os.Root
}

// openPlace walks from folder to name. With create set, it makes the folders on the way.
func openPlace(folder, name string, create bool) (*place, error) {
	dir, err := os.OpenRoot(folder)
	parts := strings.Split(name, "/")
	for i := 0; err == nil && i < len(parts)-1; i++ {
		dir, err = descend(dir, parts[i], create)
	}
	if errors.Is(err, fs.ErrNotExist) && !create {
		err = nil
	}
	return &place{folder, name, dir}, err
}

// descend closes dir, and opens a real folder in it.
func descend(dir *os.Root, name string, create bool) (*os.Root, error) {
	defer dir.Close()
	if create {
		if err := dir.Mkdir(name, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	named, err := dir.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !named.IsDir() {
		return nil, fmt.Errorf("%s is a link or a file, not a folder", name)
	}
	inner, err := dir.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := inner.Stat("."); err != nil || !os.SameFile(named, opened) {
		return nil, errors.Join(errChanged, inner.Close())
	}
	return inner, nil
}

func (p *place) close() {
	if p.parent != nil {
		_ = p.parent.Close()
	}
}

// read copies what is at an entry of the place's folder to w, and describes it.
func (p *place) read(base string, w io.Writer) (Content, error) {
	if p.parent == nil {
		return Content{}, nil
	}
	info, err := p.parent.Lstat(base)
	var data io.Reader
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Content{}, nil
	case err != nil:
		return Content{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := p.parent.Readlink(base)
		if err != nil {
			return Content{}, err
		}
		data = strings.NewReader(target)
	case info.Mode().IsRegular():
		file, err := p.parent.OpenFile(base, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return Content{}, err
		}
		defer file.Close()
		if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) {
			return Content{}, errChanged
		}
		data = file
	default:
		return Content{}, errors.New("what is there is neither a file nor a link")
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(hash, w), data)
	return Content{octal(info.Mode()), size, fmt.Sprintf("%x", hash.Sum(nil)), !info.Mode().IsRegular()}, err
}

// contentAt describes what is at a name below folder.
func contentAt(folder, name string) (Content, error) {
	p, err := openPlace(folder, name, false)
	if err != nil {
		return Content{}, err
	}
	defer p.close()
	return p.read(path.Base(name), io.Discard)
}

// replace puts next, which may be nil, in the place of what is at a name, and returns
// the item for that. If expected is given, it must still describe what is there.
//
// The place changes last, in one step, so at any moment the old content is whole
// there or in quarantine.
func replace(folder, name string, expected *Content, next *replacement, reasons []string) (*Item, error) {
	turn, err := takeTurn()
	if err != nil {
		return nil, fmt.Errorf("it cannot be put in quarantine: %s", err.Error())
	}
	defer turn.end()
	p, err := openPlace(folder, name, next != nil)
	if err != nil {
		return nil, err
	}
	defer p.close()
	base := path.Base(name)
	found, err := p.read(base, io.Discard)
	switch {
	case err != nil:
		return nil, err
	case next == nil && found == Content{}, next != nil && found == next.Content:
		return nil, nil
	case expected != nil && found != *expected:
		return nil, errChanged
	}
	item, err := hold(p, base, reasons)
	if err == nil {
		err = turn.note(p)
	}
	if err != nil {
		return nil, fmt.Errorf("it cannot be put in quarantine: %s", err.Error())
	}
	defer turn.dropNote()
	staged := turn.staged
	defer func() { _ = p.parent.Remove(staged) }()
	if next != nil {
		if err := p.stage(staged, next); err != nil {
			return nil, err
		}
	}
	if now, err := p.read(base, io.Discard); err != nil || now != found || item != nil && item.Content != found {
		return nil, errChanged
	}
	if err := safefile.Exchange(p.parent, staged, base); err != nil {
		return nil, err
	}
	if displaced, err := p.read(staged, io.Discard); err == nil && (displaced == found || displaced == Content{}) {
		return item, nil
	}
	// Something was written at the last moment.
	if item, err = hold(p, staged, reasons); err != nil {
		return nil, cmp.Or(safefile.Exchange(p.parent, staged, base), errChanged)
	}
	return item, nil
}

func (p *place) stage(name string, next *replacement) error {
	if next.Link {
		target, err := io.ReadAll(next.data)
		return errors.Join(err, p.parent.Symlink(string(target), name))
	}
	mode, err := parseOctal(next.Mode)
	if err != nil {
		return err
	}
	file, err := p.parent.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, next.data)
	return errors.Join(err, file.Chmod(mode), file.Sync(), file.Close())
}

// specialBits are the three above the permissions, from the lowest.
var specialBits = [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid}

func octal(mode fs.FileMode) string {
	bits := uint32(mode.Perm())
	for i, special := range specialBits {
		if mode&special != 0 {
			bits |= 0o1000 << i
		}
	}
	return fmt.Sprintf("%04o", bits)
}

func parseOctal(text string) (fs.FileMode, error) {
	bits, err := strconv.ParseUint(text, 8, 12)
	mode := fs.FileMode(bits).Perm()
	for i, special := range specialBits {
		if bits&(0o1000<<i) != 0 {
			mode |= special
		}
	}
	return mode, err
}
