package git

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// An Index is a copy of git's, which has no data where there was none.
type Index struct {
	Data []byte
	// Time tells git which files were too new to go by their own times.
	Time time.Time
}

// Index returns a copy of the index.
func (r *Repo) Index() (*Index, error) {
	info, err := os.Stat(r.indexFile)
	if errors.Is(err, fs.ErrNotExist) {
		return &Index{}, nil
	} else if err != nil {
		return nil, err
	}
	data, err := readFile(r.indexFile)
	return &Index{data, info.ModTime()}, err
}

// replace makes this the index that is locked.
func (i *Index) replace(locked *lockFile) error {
	if err := locked.fill(i.Data); err != nil {
		return err
	}
	if err := os.Chtimes(locked.Name(), time.Time{}, i.Time); err != nil {
		return err
	}
	return locked.commit()
}

// Staging is what a move does to the index.
type Staging struct {
	// Changes counts the entries that change, and Kept names those that do not, as they were staged anew.
	Changes int
	Kept    []string
}

// CanAdvance says what [Repo.Advance] would do, or why it would fail.
func (r *Repo) CanAdvance(m Move, was *Index) (Staging, error) {
	_, staging, err := r.advancedIndex(m, was)
	return staging, err
}

// Advance moves the branch that is checked out, and the index with it. It leaves the working tree alone, and
// whatever else is staged.
//
// To take a move back, give the index as it was before. What has been staged anew since then stays so.
func (r *Repo) Advance(m Move, was *Index) error {
	index, err := lock(r.indexFile)
	if err != nil {
		return err
	}
	defer index.release()
	// The index goes first, as with git: a second try accepts it, and no commit meanwhile undoes the work.
	err = r.moveRef(m, func() error {
		staged, _, err := r.advancedIndex(m, was)
		switch {
		case err != nil:
			return err
		case len(staged.Data) == 0:
			return os.RemoveAll(r.indexFile)
		}
		return staged.replace(index)
	})
	if err == nil {
		r.log("HEAD", m)
	}
	return err
}

// advancedIndex returns the index with the differences between two commits staged.
func (r *Repo) advancedIndex(m Move, was *Index) (index *Index, s Staging, err error) {
	if r.Branch() != m.Ref {
		return nil, s, errors.New("the host is on another branch")
	}
	if exists(r.gitDir, "MERGE_HEAD") {
		return nil, s, errors.New("a merge is under way on the host")
	}
	differences, err := r.Diff(m.From, m.To)
	if err != nil {
		return nil, s, err
	}
	staged, err := byName(r.readIndex())
	if err != nil {
		return nil, s, err
	}
	earlier := r.entriesOf(was)
	for _, d := range differences {
		if now := (entry{id: staged[d.Name].id, mode: staged[d.Name].mode}); now != d.before && now != d.after {
			s.Kept = append(s.Kept, d.Name)
			continue
		}
		next := indexEntry{entry: entry{d.Name, d.after.id, d.after.mode}}
		if earlier != nil {
			next = earlier[d.Name]
			next.stat = nil
		}
		if next.id != staged[d.Name].id || next.mode != staged[d.Name].mode {
			s.Changes++
		}
		if delete(staged, d.Name); next.id != "" {
			staged[d.Name] = next
		}
	}
	if was == nil && len(s.Kept) > 0 {
		return nil, s, fmt.Errorf("the host has staged another version of %s", s.Kept[0])
	}
	for name := range staged {
		for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
			if _, isFile := staged[dir]; isFile {
				return nil, s, fmt.Errorf("the host has staged another version of %s", dir)
			}
		}
	}
	if earlier != nil && maps.EqualFunc(staged, earlier, indexEntry.stagesAs) {
		return was, s, nil
	}
	return &Index{Data: r.encodeIndex(r.withoutRacy(staged))}, s, nil
}

// entriesOf returns nil for a copy that is of no use, as when git has cleared away the other part of a split index.
func (r *Repo) entriesOf(index *Index) map[string]indexEntry {
	switch {
	case index == nil:
		return nil
	case len(index.Data) == 0:
		return map[string]indexEntry{}
	}
	entries, _, err := r.parseIndex(index.Data)
	staged, _ := byName(entries, err)
	return staged
}

func byName(entries []indexEntry, err error) (map[string]indexEntry, error) {
	if err != nil {
		return nil, err
	}
	staged := make(map[string]indexEntry, len(entries))
	for _, e := range entries {
		if staged[e.name] = e; e.stage > 0 || strings.HasSuffix(e.name, "/") {
			return nil, errors.New("the host's index is sparse, or has a conflict")
		}
	}
	return staged, nil
}

func (e indexEntry) stagesAs(other indexEntry) bool {
	const assumeValid = 0x8000
	return e.entry == other.entry && e.moreFlags == other.moreFlags && (e.flags^other.flags)&assumeValid == 0
}

// withoutRacy sorts the entries for a new index. Those that are as new as the old one lose their times, so that
// git still looks at their files again.
func (r *Repo) withoutRacy(staged map[string]indexEntry) (entries []indexEntry) {
	var written int64
	if info, err := os.Stat(r.indexFile); err == nil {
		written = info.ModTime().Unix()
	}
	for _, name := range slices.Sorted(maps.Keys(staged)) {
		e := staged[name]
		if e.stat != nil && int64(binary.BigEndian.Uint32(e.stat[mtimeAt:])) >= written {
			e.stat = nil
		}
		entries = append(entries, e)
	}
	return entries
}

// encodeIndex writes version 3, and none of the extensions, which git makes again.
func (r *Repo) encodeIndex(entries []indexEntry) []byte {
	const longName = 0xfff
	order := binary.BigEndian
	data := order.AppendUint32(order.AppendUint32([]byte("DIRC"), 3), uint32(len(entries)))
	for _, e := range entries {
		start := len(data)
		data = append(data, make([]byte, statSize)...)
		copy(data[start:], e.stat)
		order.PutUint32(data[start+modeAt:], e.mode)
		data = order.AppendUint16(append(data, e.id...), e.flags&^longName|uint16(min(len(e.name), longName)))
		if e.flags&extendedFlag != 0 {
			data = order.AppendUint16(data, e.moreFlags)
		}
		data = append(data, e.name...)
		data = append(data, make([]byte, 8-(len(data)-start)%8)...)
	}
	return r.withChecksum(data)
}

func (r *Repo) withChecksum(data []byte) []byte {
	hash := r.objects().hash.New()
	hash.Write(data)
	return hash.Sum(data)
}
