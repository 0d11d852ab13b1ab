package git

import (
	"bytes"
	"encoding/binary"
	"errors"
)

var errDamaged = errors.New("it is damaged")

// maxNameGrowth bounds names that are stored as a part of the one before, against the bytes that store them.
const maxNameGrowth = 32

// A cursor reads git's binary formats. Past the end it gives zeros and is marked
// short, so that a caller checks once.
type cursor struct {
	data  []byte
	short bool
}

func (c *cursor) more() bool { return len(c.data) > 0 }

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.data) {
		c.data, c.short = nil, true
		return nil
	}
	taken := c.data[:n:n]
	c.data = c.data[n:]
	return taken
}

// number reads a big-endian number of n bytes.
func (c *cursor) number(n int) (value int) {
	for _, b := range c.take(n) {
		value = value<<8 | int(b)
	}
	return value
}

// until reads up to a separator, and drops that.
func (c *cursor) until(separator byte) []byte {
	taken := c.take(bytes.IndexByte(c.data, separator))
	c.take(1)
	return taken
}

// size reads a number in groups of seven bits, the lowest first.
func (c *cursor) size() int {
	value, n := binary.Uvarint(c.data)
	if n <= 0 || value >= 1<<56 {
		n, value = -1, 0
	}
	c.take(n)
	return int(value)
}

// distance reads a number in groups of seven bits, the highest first, each but the last one too low.
func (c *cursor) distance() int {
	b := c.number(1)
	value := b & 0x7f
	for b&0x80 != 0 && value < 1<<48 {
		b = c.number(1)
		value = (value+1)<<7 | b&0x7f
	}
	return value
}
