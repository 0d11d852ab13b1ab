package git

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/doorseal/doorseal/internal/source"
)

// Local returns, by full name, what work in this clone moves: its branches, its tags, the stash,
// and HEAD if that is on no branch.
func (r *Repo) Local() map[string]string {
	names, _ := r.refNames("refs/heads/", "refs/tags/") // what cannot be read has not moved
	if names = append(names, "refs/stash"); r.Branch() == "" {
		names = append(names, "HEAD")
	}
	refs := map[string]string{}
	for _, name := range names {
		if tip, _ := r.ref(name); tip != "" {
			refs[name] = tip.String()
		}
	}
	return refs
}

// Branch returns the full name of the branch that is checked out, or "".
func (r *Repo) Branch() string {
	value, _ := r.storedRef("HEAD") // a HEAD that cannot be read is on no branch
	if name, ok := strings.CutPrefix(value, symbolic); ok && strings.HasPrefix(name, "refs/heads/") {
		return name
	}
	return ""
}

// ValidRef applies the rules of "git check-ref-format".
func ValidRef(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return !strings.ContainsAny(name, ` ~^:?*[\`) && !strings.ContainsFunc(name, unicode.IsControl) &&
		!strings.Contains(name, "..") && !strings.Contains(name, "@{") && !strings.HasSuffix(name, ".")
}

// A lockFile is git's way to change a file: whoever makes NAME.lock may fill it, and rename it to NAME.
// Ours has a second name, by which the next try knows the lock that a killed one left.
// So only one doorseal at a time may change a given file.
type lockFile struct {
	*os.File
	name string
	done bool
}

// ownSuffix ends as a lock's name does, so git takes it for no ref.
const ownSuffix = ".doorseal.lock"

func lock(name string) (*lockFile, error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return nil, err
	}
	l := &lockFile{name: name}
	if own, err := os.Lstat(name + ownSuffix); err == nil {
		if left, err := os.Lstat(name + ".lock"); err == nil && os.SameFile(own, left) {
			_ = os.Remove(name + ".lock") // or else it cannot be made below
		}
		_ = os.Remove(name + ownSuffix)
	}
	const create = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	var err error
	if l.File, err = os.OpenFile(name+ownSuffix, create, 0o666); err == nil && os.Link(name+ownSuffix, name+".lock") != nil {
		_, _ = l.Close(), os.Remove(name+ownSuffix) // it is locked, or there are no hard links here
		l.File, err = os.OpenFile(name+".lock", create, 0o666)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock git's %s: %w", filepath.Base(name), source.Cause(err))
	}
	return l, nil
}

func (l *lockFile) fill(data []byte) error {
	_, err := l.Write(data)
	return cmp.Or(err, l.Sync(), l.Close())
}

func (l *lockFile) commit() error {
	err := os.Rename(l.name+".lock", l.name)
	l.done = err == nil
	return err
}

func (l *lockFile) release() {
	if !l.done {
		_, _ = l.Close(), os.Remove(l.name+".lock") // the caller has a better error to tell
	}
	_ = os.Remove(l.name + ownSuffix)
}

func (r *Repo) lockRef(name, tip string) (*lockFile, error) {
	if r.usesReftable() {
		return nil, errors.New("this repository keeps its refs in a reftable, which doorseal cannot write")
	}
	if !strings.HasPrefix(name, "refs/") || !ValidRef(name) {
		return nil, fmt.Errorf("%q is no name for a ref", name)
	}
	ref, err := lock(filepath.Join(r.commonDir, filepath.FromSlash(name)))
	if err != nil {
		return nil, err
	}
	if err := ref.fill([]byte(tip + "\n")); err != nil {
		ref.release()
		return nil, err
	}
	return ref, nil
}

// SetRef points a ref at an object.
func (r *Repo) SetRef(name, tip string) error {
	ref, err := r.lockRef(name, tip)
	if err != nil {
		return err
	}
	defer ref.release()
	return ref.commit()
}

// Advance moves the branch that is checked out from one commit to another, and the index with it.
// It leaves the working tree alone, and whatever else is staged.
func (r *Repo) Advance(branch, from, to string) error {
	index, err := lock(r.indexFile)
	if err != nil {
		return err
	}
	defer index.release()
	ref, err := r.lockRef(branch, to)
	if err != nil {
		return err
	}
	defer ref.release()
	if now := Find(r.root); now == nil || now.Branch() != branch || now.Head() != from {
		return errors.New("the branch has moved on the host")
	}
	if exists(r.gitDir, "MERGE_HEAD") {
		return errors.New("a merge is under way on the host")
	}
	staged, err := r.advancedIndex(from, to)
	if err == nil {
		err = index.fill(staged)
	}
	// The index goes first, as with git: a second try accepts it, and no commit meanwhile undoes the work.
	if err == nil {
		err = index.commit()
	}
	if err == nil {
		err = ref.commit()
	}
	if err != nil {
		return err
	}
	line := fmt.Sprintf("%s %s doorseal <> %d +0000\tdoorseal: fast-forward\n", cmp.Or(from, strings.Repeat("0", len(to))), to, time.Now().Unix())
	for _, log := range []string{filepath.Join(r.gitDir, "logs", "HEAD"), filepath.Join(r.commonDir, "logs", filepath.FromSlash(branch))} {
		if file, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND, 0); err == nil { // not every repository keeps one
			_, _ = file.WriteString(line)
			_ = file.Close()
		}
	}
	return nil
}

// advancedIndex returns the index with the differences between two commits staged.
func (r *Repo) advancedIndex(from, to string) ([]byte, error) {
	differences, err := r.Diff(from, to)
	if err != nil {
		return nil, err
	}
	entries, err := r.readIndex()
	if err != nil {
		return nil, err
	}
	staged := make(map[string]indexEntry, len(entries))
	for _, e := range entries {
		if staged[e.name] = e; e.stage > 0 || strings.HasSuffix(e.name, "/") {
			return nil, errors.New("the host's index is sparse, or has a conflict")
		}
	}
	for _, d := range differences {
		now := entry{id: staged[d.Name].id, mode: staged[d.Name].mode}
		if now != d.before && now != d.after {
			return nil, fmt.Errorf("the host has staged another version of %s", d.Name)
		}
		if delete(staged, d.Name); d.after.id != "" {
			staged[d.Name] = indexEntry{entry: entry{d.Name, d.after.id, d.after.mode}}
		}
	}
	for name := range staged {
		for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
			if _, isFile := staged[dir]; isFile {
				return nil, fmt.Errorf("the host has staged another version of %s", dir)
			}
		}
	}
	return r.encodeIndex(staged), nil
}

// encodeIndex writes version 3, and none of the extensions, which git makes again.
func (r *Repo) encodeIndex(staged map[string]indexEntry) []byte {
	const statSize, modeAt, mtimeAt, longName = 40, 24, 8, 0xfff
	var written int64
	if info, err := os.Stat(r.indexFile); err == nil {
		written = info.ModTime().Unix()
	}
	order := binary.BigEndian
	data := order.AppendUint32(order.AppendUint32([]byte("DIRC"), 3), uint32(len(staged)))
	for _, name := range slices.Sorted(maps.Keys(staged)) {
		e, start := staged[name], len(data)
		data = append(data, make([]byte, statSize)...)
		// Without times git looks at a file again, as it must at one that is as new as the old index.
		if e.stat != nil && int64(order.Uint32(e.stat[mtimeAt:])) < written {
			copy(data[start:], e.stat)
		}
		order.PutUint32(data[start+modeAt:], e.mode)
		data = order.AppendUint16(append(data, e.id...), e.flags&^longName|uint16(min(len(name), longName)))
		if e.flags&extendedFlag != 0 {
			data = order.AppendUint16(data, e.moreFlags)
		}
		data = append(data, name...)
		data = append(data, make([]byte, 8-(len(data)-start)%8)...)
	}
	hash := r.objects().hash.New()
	hash.Write(data)
	return hash.Sum(data)
}
