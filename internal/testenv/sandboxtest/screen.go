package sandboxtest

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A Screen plays the user at a terminal of 24 rows and 80 columns.
type Screen struct {
	TTY *os.File // for the program

	t      testing.TB
	user   *os.File
	shown  chan string
	unread string
}

// NewScreen opens a terminal that lasts as long as the test.
func NewScreen(t testing.TB) *Screen {
	user, tty, err := pty.Open()
	Must(t, err)
	t.Cleanup(func() { _, _ = tty.Close(), user.Close() })
	Must(t, pty.Setsize(tty, &pty.Winsize{Rows: 24, Cols: 80}))
	s := &Screen{TTY: tty, t: t, user: user, shown: make(chan string, 1<<16)}
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := user.Read(buffer)
			if err != nil {
				return
			}
			s.shown <- string(buffer[:n])
		}
	}()
	return s
}

// Type presses keys.
func (s *Screen) Type(keys string) {
	_, err := s.user.WriteString(keys)
	Must(s.t, err)
}

// Expect waits for text to appear, after what was expected before. It returns what came in between.
func (s *Screen) Expect(text string) string {
	s.t.Helper()
	timeout := time.After(time.Minute)
	for !strings.Contains(s.unread, text) {
		select {
		case more := <-s.shown:
			s.unread += more
		case <-timeout:
			s.t.Fatalf("waiting for %q, the screen shows %q", text, s.unread)
		}
	}
	before, after, _ := strings.Cut(s.unread, text)
	s.unread = after
	return before
}
