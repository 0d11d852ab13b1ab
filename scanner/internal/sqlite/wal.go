package sqlite

import (
	"bytes"
	"encoding/binary"
	"maps"
)

const (
	walMagic      = 0x377f0682 // and one more where checksums are big-endian
	walHeaderSize = 32
	frameHeader   = 24
)

// committedPages returns the newest committed copy of each page in a write-ahead
// log. As in SQLite, the log ends at the first frame that is stale or torn.
func committedPages(wal []byte, pageSize int) map[uint32][]byte {
	if len(wal) < walHeaderSize || binary.BigEndian.Uint32(wal)&^1 != walMagic || int(binary.BigEndian.Uint32(wal[8:])) != pageSize {
		return nil
	}
	sum := checksum{order: binary.LittleEndian}
	if wal[3]&1 == 1 {
		sum.order = binary.BigEndian
	}
	if !sum.add(wal[:24]).equals(wal[24:]) {
		return nil
	}
	committed, open := map[uint32][]byte{}, map[uint32][]byte{}
	for frames := wal[walHeaderSize:]; len(frames) >= frameHeader+pageSize; frames = frames[frameHeader+pageSize:] {
		page := frames[frameHeader:][:pageSize]
		if !bytes.Equal(frames[8:16], wal[16:24]) || !sum.add(frames[:8]).add(page).equals(frames[16:]) {
			break
		}
		open[binary.BigEndian.Uint32(frames)] = page
		if commits := binary.BigEndian.Uint32(frames[4:]) != 0; commits {
			maps.Copy(committed, open)
			clear(open)
		}
	}
	return committed
}

type checksum struct {
	order binary.ByteOrder
	a, b  uint32
}

func (c *checksum) add(data []byte) *checksum {
	for ; len(data) >= 8; data = data[8:] {
		c.a += c.order.Uint32(data) + c.b
		c.b += c.order.Uint32(data[4:]) + c.a
	}
	return c
}

func (c *checksum) equals(stored []byte) bool {
	return c.a == binary.BigEndian.Uint32(stored) && c.b == binary.BigEndian.Uint32(stored[4:])
}
