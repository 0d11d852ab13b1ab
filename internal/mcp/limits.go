package mcp

import (
	"errors"
	"fmt"
	"time"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/text"
)

// What no honest server comes near.
const (
	maxMessage = 32 << 20
	maxListing = 16 << 20
	maxPages   = 1000
	// maxGarbage counts lines in a row. Fewer are passed over, as many servers print a banner.
	maxGarbage = 100
	// maxUnasked counts messages that answer nothing, within floodWindow.
	maxUnasked  = 20_000
	floodWindow = 10 * time.Second
)

// Limits say how long the proxy waits.
type Limits struct {
	// Timeout is for the handshake and each listing, and CallTimeout, unless zero, for any other request.
	Timeout, CallTimeout time.Duration
	// Recheck is for how long a listing vouches for calls.
	Recheck time.Duration
}

var errTooLarge = errors.New("the server sent a message of more than 32 MiB")

func endlessPages(method string) error {
	return fmt.Errorf("the server's answer to %s has more than %d pages", method, maxPages)
}

// A quotingError ends with some of what a server said.
type quotingError struct{ plain, quotation string }

func (e *quotingError) Error() string { return e.plain + e.quotation }

func describeGarbage(line []byte, why error) string {
	return fmt.Sprintf("the line `%s` (%v)", text.Clip(redact.Text(string(line[:min(len(line), 400)])), 120), why)
}

// A sentry notices a server that floods, or prints garbage.
type sentry struct {
	lastGarbage    string
	inARow, extras int
	since          time.Time
}

func (s *sentry) garbage(line []byte, why error) error {
	s.lastGarbage = describeGarbage(line, why)
	if s.inARow++; s.inARow < maxGarbage {
		return nil
	}
	return &quotingError{"the server prints garbage in place of MCP", ", such as " + s.lastGarbage}
}

func (s *sentry) message(asked bool, now time.Time) error {
	if s.inARow = 0; now.Sub(s.since) > floodWindow {
		s.since, s.extras = now, 0
	}
	if !asked {
		s.extras++
	}
	if s.extras > maxUnasked {
		return fmt.Errorf("the server floods: it sent more than %d messages unasked within %v", maxUnasked, floodWindow)
	}
	return nil
}

// explain adds the last thing that a server printed to an error, if that was garbage.
func (s *sentry) explain(plain string) error {
	if s.inARow == 0 {
		return errors.New(plain)
	}
	return &quotingError{plain, ", after garbage such as " + s.lastGarbage}
}

func (s *sentry) silence(method string, limit time.Duration) error {
	flag := "--call-timeout"
	if asksDefinitions(method) {
		flag = "--timeout"
	}
	return hint.With(s.explain(fmt.Sprintf("the server did not answer %.80s within %v", method, limit)), "allow longer with "+flag)
}
