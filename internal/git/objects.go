package git

import (
	"bufio"
	"compress/zlib"
	"crypto"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/vfs"
	"github.com/doorseal/doorseal/scanner/source"
)

// An id is the hash that names an object, as raw bytes.
type id string

func (i id) String() string { return hex.EncodeToString([]byte(i)) }

type object struct {
	kind string
	data []byte
}

var errAbsent = errors.New("this clone lacks it, as a shallow or partial one may")

// A store reads objects as they are stored: it follows no replace ref, and fetches nothing.
type store struct {
	hash crypto.Hash
	// dirs are the folder of objects and its alternates.
	dirs []string

	mutex sync.Mutex
	packs []*pack
	// incoming are objects that are not on the disk yet.
	incoming map[id]object
	// unpacked keeps the objects that deltas build on, up to maxUnpacked bytes.
	unpacked     map[place]object
	unpackedSize int
	// patched counts the bytes that deltas have made for the object being read.
	patched int
	// last is the object read last, since a file's size is asked before its content.
	lastName id
	last     object
	buffer   *bufio.Reader
	inflater io.ReadCloser
}

func openStore(dir string, hash crypto.Hash) *store {
	const mostAlternates = 64
	s := &store{hash: hash, dirs: []string{dir}, incoming: map[id]object{}, unpacked: map[place]object{}, buffer: bufio.NewReader(nil)}
	for i := 0; i < len(s.dirs); i++ {
		for line := range strings.Lines(readText(filepath.Join(s.dirs[i], "info", "alternates"))) {
			if other := beside(s.dirs[i], line); line[0] != '#' && !slices.Contains(s.dirs, other) && len(s.dirs) < mostAlternates {
				s.dirs = append(s.dirs, other)
			}
		}
	}
	s.findPacks()
	return s
}

func (s *store) findPacks() {
	for _, dir := range s.dirs {
		entries, _ := vfs.Folder(dir).ReadDir("pack") // a young repository has none
		for _, entry := range entries {
			name, ok := strings.CutSuffix(filepath.Join(dir, "pack", entry.Name()), ".idx")
			if ok && !slices.ContainsFunc(s.packs, func(p *pack) bool { return p.name == name }) {
				s.packs = append(s.packs, &pack{name: name, idSize: s.hash.Size()})
			}
		}
	}
}

// parse returns the id that a whole hexadecimal name stands for, or "".
func (s *store) parse(name string) id {
	if raw, err := hex.DecodeString(name); err == nil && len(raw) == s.hash.Size() {
		return id(raw)
	}
	return ""
}

// read returns an object. The caller must not change its data.
func (s *store) read(name id) (object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if found, ok := s.incoming[name]; ok {
		return found, nil
	}
	if name != "" && name == s.lastName {
		return s.last, nil
	}
	s.patched = 0
	found, err := s.find(name, 0)
	if errors.Is(err, errAbsent) {
		s.findPacks() // git may have packed it meanwhile
		found, err = s.find(name, 0)
	}
	if err == nil {
		s.lastName, s.last = name, found
	}
	return found, err
}

// readAs returns the content of an object that must be of one kind.
func (s *store) readAs(kind string, name id) ([]byte, error) {
	found, err := s.read(name)
	if err == nil && found.kind != kind {
		return nil, errDamaged
	}
	return found.data, err
}

// find looks everywhere. Depth counts the deltas that wait for the object.
func (s *store) find(name id, depth int) (object, error) {
	if len(name) != s.hash.Size() {
		return object{}, errDamaged
	}
	for i, p := range s.packs {
		if offset, ok := p.offsetOf(name); ok {
			if file, err := openFile(p.name + ".pack"); err == nil {
				defer file.Close()
				s.packs[0], s.packs[i] = p, s.packs[0] // the next one is likely there too
				return s.unpack(file, place{p, offset}, depth)
			}
		}
	}
	for _, dir := range s.dirs {
		if file, err := openFile(filepath.Join(dir, name.String()[:2], name.String()[2:])); err == nil {
			defer file.Close()
			return s.readLoose(file)
		} else if !errors.Is(err, os.ErrNotExist) {
			return object{}, fspath.Cause(err)
		}
	}
	return object{}, errAbsent
}

func (s *store) readLoose(file io.Reader) (object, error) {
	stream, err := s.inflate(file)
	if err != nil {
		return object{}, err
	}
	content := bufio.NewReaderSize(stream, 32)
	header, err := content.ReadSlice(0)
	kind, digits, _ := strings.Cut(strings.TrimSuffix(string(header), "\x00"), " ")
	size, sizeErr := strconv.Atoi(digits)
	if err != nil || sizeErr != nil {
		return object{}, errDamaged
	}
	data, err := readExactly(content, size)
	return object{kind, data}, err
}

// inflate reuses one reader, as making one costs more than most objects do.
func (s *store) inflate(compressed io.Reader) (_ io.Reader, err error) {
	if s.buffer.Reset(compressed); s.inflater == nil {
		s.inflater, err = zlib.NewReader(s.buffer)
	} else {
		err = s.inflater.(zlib.Resetter).Reset(s.buffer, nil)
	}
	if err != nil {
		return nil, errDamaged
	}
	return s.inflater, nil
}

// readExactly reads a stream to its end, where its checksum is tested.
func readExactly(stream io.Reader, size int) ([]byte, error) {
	if size < 0 || size > source.MaxFileSize {
		return nil, source.ErrTooLarge
	}
	data := make([]byte, size+1)
	if _, err := io.ReadFull(stream, data[:size]); err != nil {
		return nil, errDamaged
	}
	if n, err := io.ReadFull(stream, data[size:]); n > 0 || !errors.Is(err, io.EOF) {
		return nil, errDamaged
	}
	return data[:size], nil
}

// complete returns the objects whose hexadecimal names start with prefix, of two digits or more.
func (s *store) complete(prefix string) []id {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var found []id
	for _, p := range s.packs {
		found = append(found, p.complete(prefix)...)
	}
	for _, dir := range s.dirs {
		entries, _ := vfs.Folder(dir).ReadDir(prefix[:2]) // absent if none starts so
		for _, entry := range entries {
			if name := s.parse(prefix[:2] + entry.Name()); strings.HasPrefix(name.String(), prefix) {
				found = append(found, name)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
