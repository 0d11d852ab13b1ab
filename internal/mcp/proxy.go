// Package mcp talks to live MCP servers: it reads what one offers, and holds one to its pins.
package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/doorseal/doorseal/attest"
)

// A Server is a connection to one, as messages that have not been decoded.
type Server interface {
	Send(message []byte) error
	// Receive ends with an error that says what became of the server.
	Receive() ([]byte, error)
	// Close ends the server or the session, and with it any Send or Receive.
	Close()
}

// A Proxy stands between a client and a server.
type Proxy struct {
	Pins []attest.Pin
	Limits
	// Tell is called for one notice at a time.
	Tell func(Notice)
}

// A relay is a running proxy. Its filter's lock is never held while a peer is
// written to, so neither can stall the other's direction, or the clock.
type relay struct {
	*Proxy
	server Server
	ended  chan error

	mutex      sync.Mutex
	filter     *filter
	clientGone time.Time
	sending    bool
	sendable   chan struct{}

	writing sync.Mutex
	client  *bufio.Writer
}

// Serve relays until the client leaves, which is no error, or the server fails. It closes the server.
func (p *Proxy) Serve(ctx context.Context, in io.Reader, out io.Writer, server Server) error {
	defer server.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &relay{
		Proxy: p, server: server, ended: make(chan error, 1), filter: newFilter(p.Pins, p.Limits),
		sendable: make(chan struct{}, 1), client: bufio.NewWriter(out),
	}
	go r.readClient(in)
	go r.readServer()
	go r.writeServer(ctx)
	go r.keepTime(ctx)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case err := <-r.ended:
		return err
	}
}

// decline answers a client's first request, if that comes soon, with the reason why there
// is no server. Clients show that, where they would only say that the connection closed.
func decline(in io.Reader, out io.Writer, why string) {
	first := make(chan frame, 1)
	go func() {
		line, _ := newLineReader(in).next()
		f, _ := parseFrame(line) // with an error it has no messages
		first <- f
	}()
	select {
	case f := <-first:
		if len(f.messages) == 1 && f.messages[0].isRequest() {
			_, _ = out.Write(append(errorResponse(f.messages[0].id, codeFailed, why), '\n')) // the reason goes to stderr too
		}
	case <-time.After(grace):
	}
}

func (r *relay) end(err error) {
	select {
	case r.ended <- err:
	default: // the first cause stands
	}
}

// step gives the filter an event, sends what comes of it, and reports whether to go on.
func (r *relay) step(event func(f *filter, now time.Time) error) bool {
	const gracePeriod = 5 * time.Second // for a client that has closed its end, and may still read
	r.mutex.Lock()
	f, now := r.filter, time.Now()
	waiting := len(f.toClient) + len(f.notices)
	err := event(f, now)
	if err != nil {
		f.fail(err)
	}
	toClient, toServer := len(f.toClient)+len(f.notices) > waiting, len(f.toServer) > 0
	done := err != nil || !r.clientGone.IsZero() && (f.idle() && !toServer && !r.sending || now.Sub(r.clientGone) > max(gracePeriod, r.Timeout))
	r.mutex.Unlock()

	if toServer {
		select {
		case r.sendable <- struct{}{}:
		default:
		}
	}
	if toClient || done {
		done = r.writeClient() != nil || done
	}
	if done {
		r.end(err)
	}
	return !done
}

// writeClient takes its lines only when it can write them, so that they keep their order, and none is in hand at the end.
func (r *relay) writeClient() error {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.mutex.Lock()
	lines, notices := r.filter.toClient, r.filter.notices
	r.filter.toClient, r.filter.notices = nil, nil
	r.mutex.Unlock()
	for _, notice := range notices {
		r.Tell(notice)
	}
	for _, line := range lines {
		_, _ = r.client.Write(line) // Flush reports any error
		_ = r.client.WriteByte('\n')
	}
	return r.client.Flush()
}

func (r *relay) readClient(in io.Reader) {
	lines := newLineReader(in)
	for {
		line, err := lines.next()
		goOn := r.step(func(f *filter, now time.Time) error {
			switch {
			case errors.Is(err, errTooLarge):
				return errors.New("the client sent a message of more than 32 MiB")
			case err != nil:
				r.clientGone = now
			default:
				f.fromClient(line, now)
			}
			return nil
		})
		if !goOn || err != nil {
			return
		}
	}
}

func (r *relay) readServer() {
	for goOn := true; goOn; {
		line, err := r.server.Receive()
		goOn = r.step(func(f *filter, now time.Time) error {
			if err != nil {
				return f.sentry.explain(err.Error())
			}
			return f.fromServer(line, now)
		})
	}
}

func (r *relay) writeServer(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.sendable:
		}
		r.mutex.Lock()
		lines := r.filter.toServer
		r.filter.toServer, r.sending = nil, true
		r.mutex.Unlock()
		for _, line := range lines {
			_ = r.server.Send(line) // Receive tells why a server has gone, and the clock of one that only stopped reading
		}
		r.mutex.Lock()
		r.sending = false
		r.mutex.Unlock()
	}
}

func (r *relay) keepTime(ctx context.Context) {
	ticker := time.NewTicker(min(r.Timeout/4+1, 500*time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			r.step((*filter).expire)
		}
	}
}

// A lineReader reads the lines that are not blank, and keeps any CR.
type lineReader struct{ *bufio.Reader }

func newLineReader(r io.Reader) lineReader { return lineReader{bufio.NewReaderSize(r, 64<<10)} }

func (r lineReader) next() ([]byte, error) {
	for {
		line, err := r.line()
		if err != nil || len(bytes.TrimSpace(line)) > 0 {
			return line, err
		}
	}
}

// line returns the next one, blank or not.
func (r lineReader) line() (line []byte, err error) {
	for {
		part, err := r.ReadSlice('\n')
		switch line = append(line, part...); {
		case len(line) > maxMessage:
			return nil, errTooLarge
		case errors.Is(err, bufio.ErrBufferFull):
		case len(line) == 0:
			return nil, err
		default:
			return bytes.TrimSuffix(line, []byte("\n")), nil
		}
	}
}
