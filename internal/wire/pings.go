package wire

import (
	"encoding/binary"
	"errors"
	"io"
)

// noPings ends a connection at the first ping, which no honest guest sends. yamux answers each in a
// goroutine of its own, so a guest that sent them and read nothing would fill the host's memory.
type noPings struct {
	io.ReadWriteCloser
	header []byte // as much of yamux's as has come
	body   int64  // how much of a frame's data is yet to come
}

func (c *noPings) Read(p []byte) (int, error) {
	const size, typeAt, lengthAt, data, ping = 12, 1, 8, 0, 2
	n, err := c.ReadWriteCloser.Read(p)
	for at := 0; at < n; at++ {
		skipped := min(c.body, int64(n-at))
		if c.body, at = c.body-skipped, at+int(skipped); at == n {
			break
		}
		if c.header = append(c.header, p[at]); len(c.header) < size {
			continue
		}
		switch c.header[typeAt] {
		case data:
			c.body = int64(binary.BigEndian.Uint32(c.header[lengthAt:]))
		case ping:
			return 0, errors.New("the guest sent a ping")
		}
		c.header = c.header[:0]
	}
	return n, err
}
