package git

import (
	"encoding/hex"
	"errors"
	"io"
	"math"
	"sort"
	"strings"

	"github.com/doorseal/doorseal/scanner/source"
)

const (
	// maxDeltas is above the longest chain that git writes.
	maxDeltas   = 5000
	maxUnpacked = 32 << 20
	// maxPatched bounds what one chain may build: a few bytes of delta can copy 128 MiB.
	maxPatched = 2 << 30

	packIndexMagic = "\xfftOc\x00\x00\x00\x02"
	packIndexStart = len(packIndexMagic) + 256*4
)

var errTooCostly = errors.New("its deltas unpack to more than 2 GiB")

// A pack is a pair of files, NAME.pack and NAME.idx. The index is searched on the disk.
type pack struct {
	name   string
	idSize int
}

type place struct {
	pack   *pack
	offset int
}

// A packIndex is an open NAME.idx: counts by first byte, then ids, checksums, offsets and large offsets.
type packIndex struct {
	io.ReaderAt
	idSize int
}

func readAt(file io.ReaderAt, offset, size int) *cursor {
	data := make([]byte, size)
	n, _ := file.ReadAt(data, int64(offset)) // the cursor tells of what is missing
	return &cursor{data: data[:n]}
}

// upTo counts the ids whose first byte is at most first.
func (x packIndex) upTo(first int) int {
	if first < 0 {
		return 0
	}
	return readAt(x, len(packIndexMagic)+4*first, 4).number(4)
}

func (x packIndex) id(i int) id { return id(readAt(x, packIndexStart+i*x.idSize, x.idSize).data) }

// seek calls visit with the position of the first id that is not below name.
func (p *pack) seek(name id, visit func(x packIndex, i, count int)) {
	file, err := openFile(p.name + ".idx")
	if err != nil {
		return
	}
	defer file.Close()
	if x := (packIndex{file, p.idSize}); string(readAt(x, 0, len(packIndexMagic)).data) == packIndexMagic {
		low, high := x.upTo(int(name[0])-1), x.upTo(int(name[0]))
		visit(x, low+sort.Search(high-low, func(i int) bool { return x.id(low+i) >= name }), x.upTo(255))
	}
}

func (p *pack) offsetOf(name id) (offset int, found bool) {
	p.seek(name, func(x packIndex, i, count int) {
		if found = i < count && x.id(i) == name; found {
			offsets := packIndexStart + count*(p.idSize+4)
			if offset = readAt(x, offsets+4*i, 4).number(4); offset > math.MaxInt32 {
				offset = readAt(x, offsets+4*count+8*(offset&math.MaxInt32), 8).number(8)
			}
		}
	})
	return offset, found
}

func (p *pack) complete(prefix string) (found []id) {
	least, _ := hex.DecodeString((prefix + "0")[:(len(prefix)+1)&^1]) // the caller gives only digits
	p.seek(id(least), func(x packIndex, i, count int) {
		for ; i < count && len(found) < 2 && strings.HasPrefix(x.id(i).String(), prefix); i++ {
			found = append(found, x.id(i))
		}
	})
	return found
}

// unpack returns the object at a place in an open pack.
func (s *store) unpack(file io.ReaderAt, at place, depth int) (object, error) {
	const offsetDelta, idDelta, longestHeader = 6, 7, 64
	if known, ok := s.unpacked[at]; ok {
		return known, nil
	}
	header := readAt(file, at.offset, longestHeader)
	before, first := len(header.data), header.number(1)
	kind, size := first>>4&7, first&15
	if first&0x80 != 0 {
		size |= header.size() << 4
	}
	base, err := object{kind: [8]string{1: "commit", 2: "tree", 3: "blob", 4: "tag"}[kind]}, error(nil)
	switch {
	case depth > maxDeltas || header.short:
		err = errDamaged
	case kind == offsetDelta:
		base, err = s.unpack(file, place{at.pack, at.offset - header.distance()}, depth+1)
	case kind == idDelta:
		base, err = s.find(id(header.take(s.hash.Size())), depth+1)
	case base.kind == "":
		err = errDamaged
	}
	if err != nil {
		return object{}, err
	}
	stream, err := s.inflate(io.NewSectionReader(file, int64(at.offset+before-len(header.data)), math.MaxInt32))
	if err != nil {
		return object{}, err
	}
	data, err := readExactly(stream, size)
	if err == nil && kind >= offsetDelta {
		if s.patched += len(data) + len(base.data); s.patched > maxPatched {
			return object{}, errTooCostly
		}
		data, err = patch(base.data, data)
	}
	if err != nil {
		return object{}, err
	}
	if s.unpackedSize += len(data); s.unpackedSize > maxUnpacked {
		clear(s.unpacked)
		s.unpackedSize = len(data)
	}
	s.unpacked[at] = object{base.kind, data}
	return s.unpacked[at], nil
}

// patch builds an object from its base and a delta: a list of copies and insertions.
func patch(base, delta []byte) ([]byte, error) {
	c := &cursor{data: delta}
	baseSize, size := c.size(), c.size()
	if size > source.MaxFileSize {
		return nil, source.ErrTooLarge
	}
	data := make([]byte, 0, size)
	for c.more() && len(data) <= size {
		op := c.number(1)
		if op&0x80 == 0 {
			data = append(data, c.take(op)...)
			continue
		}
		// Seven bits say which of the offset's four bytes, and the length's three, follow.
		fields := 0
		for bit := range 7 {
			if op>>bit&1 != 0 {
				fields |= c.number(1) << (8 * bit)
			}
		}
		offset, length := fields&math.MaxUint32, fields>>32
		if length == 0 {
			length = 1 << 16
		}
		if offset+length > len(base) {
			return nil, errDamaged
		}
		data = append(data, base[offset:offset+length]...)
	}
	if c.short || baseSize != len(base) || len(data) != size {
		return nil, errDamaged
	}
	return data, nil
}
