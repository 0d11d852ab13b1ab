// Package mcp talks to live MCP servers: it reads what one offers, and holds one to its pins.
package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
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

// Serve relays until the client leaves, which is no error, or the server fails. It closes the server.
// Each peer is read and written in the background, so neither can stall the other's direction.
func (p *Proxy) Serve(ctx context.Context, in io.Reader, out io.Writer, server Server) (failure error) {
	const gracePeriod = 5 * time.Second // for a client that has closed its end, and may still read
	defer server.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tick := min(p.Timeout/4+1, 500*time.Millisecond)
	f, clock := newFilter(p.Pins, p.Limits), time.Tick(tick)
	fromClient, fromServer := receive(ctx, newLineReader(in).next), receive(ctx, server.Receive)
	var writing, sending <-chan error // nil unless under way
	var clientGone time.Time
	for {
		if sending == nil && len(f.toServer) > 0 {
			sending, f.toServer = sendAll(server, f.toServer), nil
		}
		if writing == nil && len(f.toClient)+len(f.notices) > 0 {
			writing, f.toClient, f.notices = p.writeAll(out, f.toClient, f.notices), nil, nil
		}
		over := !clientGone.IsZero() && (f.idle() && sending == nil || time.Since(clientGone) > max(gracePeriod, p.Timeout))
		if writing == nil && (over || failure != nil) {
			return failure
		}
		answers := fromServer
		if writing != nil { // or a server could fill the memory while the client does not read
			answers = nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-sending:
			sending = nil
		case err := <-writing:
			if writing = nil; err != nil {
				return failure
			}
		case now := <-clock:
			if writing != nil { // the server may have answered, and is not being read
				f.postpone(tick)
			}
			failure = f.expire(now)
		case got := <-answers:
			if got.err != nil {
				failure = f.sentry.explain(got.err.Error())
			} else {
				failure = f.fromServer(got.line, time.Now())
			}
		case got := <-fromClient:
			switch {
			case errors.Is(got.err, errTooLarge):
				failure = errors.New("the client sent a message of more than 32 MiB")
			case got.err != nil:
				clientGone = time.Now()
			default:
				f.fromClient(got.line, time.Now())
			}
		}
		if failure != nil {
			f.fail(failure)
			fromClient, fromServer, clock = nil, nil, nil
		}
	}
}

type received struct {
	line []byte
	err  error
}

// receive yields what next returns, up to its first error.
func receive(ctx context.Context, next func() ([]byte, error)) <-chan received {
	all := make(chan received)
	go func() {
		for got := (received{}); got.err == nil; {
			got.line, got.err = next()
			select {
			case all <- got:
			case <-ctx.Done():
				return
			}
		}
	}()
	return all
}

func sendAll(server Server, lines [][]byte) <-chan error {
	done := make(chan error)
	go func() {
		defer close(done)
		for _, line := range lines {
			_ = server.Send(line) // Receive tells why a server has gone, and the clock of one that only stopped reading
		}
	}()
	return done
}

func (p *Proxy) writeAll(client io.Writer, lines [][]byte, notices []Notice) <-chan error {
	done := make(chan error, 1)
	go func() {
		for _, notice := range notices {
			p.Tell(notice)
		}
		var err error
		if len(lines) > 0 {
			_, err = client.Write(bytes.Join(append(lines, nil), []byte("\n")))
		}
		done <- err
	}()
	return done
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
