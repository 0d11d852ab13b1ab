package advisory

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"hash/fnv"
	"io"
	"sort"
	"sync"
)

// The index is one file, laid out as docs/internals/formats.md says: a header, groups of entries, their
// offsets, their keys, a summary and its length. Only the keys are ever in memory together.
const (
	headerFormat  = "doorseal-advisories %d\n"
	formatVersion = 1
	keySize       = 4
	offsetSize    = 8
	sumSize       = 4
	lengthSize    = 4
)

var (
	errDamaged = errors.New("the file is damaged")
	errNewer   = errors.New("the file is from a later release of doorseal")
)

type summary struct {
	Digest     string      `json:"digest"`
	Groups     int64       `json:"groups"`
	Ecosystems []Ecosystem `json:"ecosystems"`
}

// keyOf picks a package's group. Packages with the same key share one.
func keyOf(ecosystem, name string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(ecosystem + "\x00" + name))
	return h.Sum32()
}

type reader struct {
	data              io.ReaderAt
	size              int64
	summary           summary
	offsetsAt, keysAt int64
	keys              func() ([]byte, error)
}

func newReader(data io.ReaderAt, size int64) (*reader, error) {
	var version int
	if _, err := fmt.Fscanf(bufio.NewReaderSize(io.NewSectionReader(data, 0, 64), 64), headerFormat, &version); err != nil || version < 1 {
		return nil, errDamaged
	}
	if version > formatVersion {
		return nil, errNewer
	}
	r := &reader{data: data, size: size}
	end := size - lengthSize
	length, err := r.bytes(end, size)
	if err != nil {
		return nil, err
	}
	summaryAt := end - int64(binary.BigEndian.Uint32(length))
	text, err := r.block(summaryAt, end)
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(text, &r.summary) != nil || r.summary.Groups < 0 || r.summary.Groups > size {
		return nil, errDamaged
	}
	r.keysAt = summaryAt - sumSize - r.summary.Groups*keySize
	r.offsetsAt = r.keysAt - (r.summary.Groups+1)*offsetSize
	r.keys = sync.OnceValues(func() ([]byte, error) { return r.block(r.keysAt, summaryAt) })
	return r, nil
}

func (r *reader) bytes(from, to int64) ([]byte, error) {
	if from < 0 || to < from || to > r.size {
		return nil, errDamaged
	}
	data := make([]byte, to-from)
	if n, err := r.data.ReadAt(data, from); n < len(data) {
		if errors.Is(err, io.EOF) {
			err = errDamaged
		}
		return nil, err
	}
	return data, nil
}

// block reads bytes that end in their checksum.
func (r *reader) block(from, to int64) ([]byte, error) {
	data, err := r.bytes(from, to)
	if err != nil {
		return nil, err
	}
	end := len(data) - sumSize
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errDamaged
	}
	return data[:end], nil
}

// group returns the lines of the i-th group. It starts with its key, so a wrong offset cannot pass.
func (r *reader) group(keys []byte, i int) ([]byte, error) {
	at := r.offsetsAt + int64(i)*offsetSize
	offsets, err := r.bytes(at, at+2*offsetSize)
	if err != nil {
		return nil, err
	}
	from, to := int64(binary.BigEndian.Uint64(offsets)), int64(binary.BigEndian.Uint64(offsets[offsetSize:]))
	data, err := r.block(from, to)
	if err != nil {
		return nil, err
	}
	lines, ok := bytes.CutPrefix(data, keys[i*keySize:][:keySize])
	if !ok {
		return nil, errDamaged
	}
	return lines, nil
}

func (r *reader) find(ecosystem, name string) ([]*entry, error) {
	keys, err := r.keys()
	if err != nil {
		return nil, err
	}
	key := keyOf(ecosystem, name)
	i, found := sort.Find(len(keys)/keySize, func(i int) int { return cmp.Compare(key, binary.BigEndian.Uint32(keys[i*keySize:])) })
	if !found {
		return nil, nil
	}
	lines, err := r.group(keys, i)
	if err != nil {
		return nil, err
	}
	var entries []*entry
	for line := range bytes.Lines(lines) {
		e, err := parseEntry(line)
		if err != nil {
			return nil, err
		}
		if e.Ecosystem == ecosystem && e.Name == name {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func parseEntry(line []byte) (*entry, error) {
	var e entry
	if json.Unmarshal(line, &e) != nil {
		return nil, errDamaged
	}
	return &e, nil
}

// each visits the line of every entry.
func (r *reader) each(visit func(line []byte) error) error {
	keys, err := r.keys()
	if err != nil {
		return err
	}
	for i := range len(keys) / keySize {
		lines, err := r.group(keys, i)
		if err != nil {
			return err
		}
		for line := range bytes.Lines(lines) {
			if err := visit(line); err != nil {
				return err
			}
		}
	}
	return nil
}

// A writer takes groups in rising order of key. Its first error comes from finish.
type writer struct {
	out           *bufio.Writer
	digest        hash.Hash
	at            uint64
	offsets, keys []byte
}

func newWriter(out io.Writer) *writer {
	w := &writer{out: bufio.NewWriterSize(out, 1<<16), digest: sha256.New()}
	w.write(fmt.Appendf(nil, headerFormat, formatVersion))
	return w
}

func (w *writer) write(data []byte) {
	_, _ = w.out.Write(data) // Flush repeats the error
	w.digest.Write(data)
	w.at += uint64(len(data))
}

func (w *writer) block(data []byte) {
	w.write(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

func (w *writer) group(key uint32, lines []byte) {
	w.offsets, w.keys = binary.BigEndian.AppendUint64(w.offsets, w.at), binary.BigEndian.AppendUint32(w.keys, key)
	w.block(append(binary.BigEndian.AppendUint32(nil, key), lines...))
}

func (w *writer) finish(ecosystems []Ecosystem) error {
	w.write(binary.BigEndian.AppendUint64(w.offsets, w.at))
	w.block(w.keys)
	text, err := json.Marshal(summary{hex.EncodeToString(w.digest.Sum(nil)), int64(len(w.keys) / keySize), ecosystems})
	if err != nil {
		return err
	}
	w.block(text)
	w.write(binary.BigEndian.AppendUint32(nil, uint32(len(text)+sumSize)))
	return w.out.Flush()
}
