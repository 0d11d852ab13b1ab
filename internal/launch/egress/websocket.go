package egress

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"strings"
)

// The parts of a WebSocket frame's first two bytes (RFC 6455, section 5.2).
const (
	finalBit, extensionBits, controlBit = 0x80, 0x70, 0x08
	maskBit, length16, length64         = 0x80, 126, 127
)

const maxMessage = 64 << 20

var errFrame = errors.New("a WebSocket message is malformed, or larger than 64 MiB")

// undoUpgrade is undo for a connection that changes its protocol. Only a WebSocket can be searched for the secret.
func (s swap) undoUpgrade(response *http.Response) (*http.Response, error) {
	conn, ok := response.Body.(io.ReadWriteCloser)
	if !ok || !strings.EqualFold(response.Header.Get("Upgrade"), "websocket") {
		return nil, errors.Join(errors.New("a credential's connection can only be upgraded to a WebSocket"), response.Body.Close())
	}
	response.Body = &webSocket{WriteCloser: conn, frames: bufio.NewReader(conn), hide: s.hide}
	return response, nil
}

// A webSocket gives each of the server's messages as one frame, with the secret hidden.
type webSocket struct {
	io.WriteCloser
	frames *bufio.Reader
	hide   func(string) string
	// opcode and message are those of the fragments so far.
	opcode         byte
	message, ready []byte
}

func (w *webSocket) Read(p []byte) (int, error) {
	for len(w.ready) == 0 {
		head, payload, err := w.next()
		switch {
		case err != nil:
			return 0, err
		case head&controlBit != 0: // it may stand between fragments, and has room for 125 bytes
			hidden := w.hide(string(payload))
			w.ready = frame(head, hidden[:min(len(hidden), length16-1)])
		case head&finalBit == 0:
			w.opcode, w.message = w.opcode|head, append(w.message, payload...)
		default:
			w.ready = frame(w.opcode|head, w.hide(string(w.message)+string(payload)))
			w.opcode, w.message = 0, nil
		}
	}
	n := copy(p, w.ready)
	w.ready = w.ready[n:]
	return n, nil
}

// next reads a frame, and returns its first byte and its payload.
func (w *webSocket) next() (head byte, payload []byte, err error) {
	var start [2]byte
	if _, err := io.ReadFull(w.frames, start[:]); err != nil {
		return 0, nil, err
	}
	length := uint64(start[1])
	switch start[1] {
	case length16:
		var short uint16
		err = binary.Read(w.frames, binary.BigEndian, &short)
		length = uint64(short)
	case length64:
		err = binary.Read(w.frames, binary.BigEndian, &length)
	}
	if err != nil {
		return 0, nil, err
	}
	if start[0]&extensionBits != 0 || start[1]&maskBit != 0 || length > uint64(maxMessage-len(w.message)) {
		return 0, nil, errFrame
	}
	payload = make([]byte, length)
	_, err = io.ReadFull(w.frames, payload)
	return start[0], payload, err
}

func frame(head byte, payload string) []byte {
	switch n := len(payload); {
	case n < length16:
		return append([]byte{head, byte(n)}, payload...)
	case n < 1<<16:
		return append(binary.BigEndian.AppendUint16([]byte{head, length16}, uint16(n)), payload...)
	default:
		return append(binary.BigEndian.AppendUint64([]byte{head, length64}, uint64(n)), payload...)
	}
}
