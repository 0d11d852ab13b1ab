//go:build linux

// Package terminal lends the user's terminal to a command in a sandbox, and takes it back.
package terminal

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/doorseal/doorseal/internal/sandbox/wire"
)

// A Terminal is the user's, in raw mode: the one in the sandbox does the echoing and the signalling.
type Terminal struct {
	fd, output int
	saved      *term.State
	resized    chan os.Signal
	// closing is a pipe that Close closes, to wake Read. Its other end is collected with the Terminal.
	closing [2]*os.File

	mu     sync.Mutex // held while reading, and while the mode changes
	closed bool
}

// Is reports whether a command's stream is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Open takes over the terminal until Close.
func Open(input, output *os.File) (*Terminal, error) {
	t := &Terminal{fd: int(input.Fd()), output: int(output.Fd()), resized: make(chan os.Signal, 1)}
	var err error
	if t.closing[0], t.closing[1], err = os.Pipe(); err != nil {
		return nil, err
	}
	if t.saved, err = term.MakeRaw(t.fd); err != nil {
		return nil, errors.Join(err, t.closing[0].Close(), t.closing[1].Close())
	}
	signal.Notify(t.resized, unix.SIGWINCH)
	return t, nil
}

// Size returns the terminal's size, or zeros if it has none.
func (t *Terminal) Size() wire.Size {
	columns, rows, _ := term.GetSize(t.output)
	return wire.Size{Rows: uint16(rows), Columns: uint16(columns)}
}

// Resized receives when Size may have changed.
func (t *Terminal) Resized() <-chan os.Signal { return t.resized }

// Read returns what is typed. After Close it takes no more, so a prompt that follows loses no key.
func (t *Terminal) Read(p []byte) (int, error) {
	for {
		ready := []unix.PollFd{{Fd: int32(t.fd), Events: unix.POLLIN}, {Fd: int32(t.closing[0].Fd())}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		}
		if n, again := t.readWaiting(p); n > 0 {
			return n, nil
		} else if !again {
			return 0, io.EOF
		}
	}
}

// readWaiting asks again whether there is input, as a shell may have taken it during Suspend.
func (t *Terminal) readWaiting(p []byte) (n int, again bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return 0, false
	}
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(t.fd), Events: unix.POLLIN}}, 0); ready <= 0 {
		return 0, true
	}
	n, err := unix.Read(t.fd, p)
	return n, errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN)
}

// Suspend hands the terminal back to the user's shell, as Ctrl-Z does, and returns after "fg".
func (t *Terminal) Suspend() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil
	}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	if err := errors.Join(term.Restore(t.fd, t.saved), unix.Kill(0, unix.SIGTSTP)); err != nil {
		return err
	}
	select {
	case <-continued:
	case <-time.After(time.Second): // with no shell to resume it, the kernel stops nothing
	}
	_, err := term.MakeRaw(t.fd)
	return err
}

// Close puts the terminal back as it was, and drops unread input: a guest can make a terminal
// answer its queries, and those answers must not reach the user's shell or a prompt.
func (t *Terminal) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	signal.Stop(t.resized)
	close(t.resized)
	return errors.Join(t.closing[1].Close(), term.Restore(t.fd, t.saved), unix.IoctlSetInt(t.fd, unix.TCFLSH, unix.TCIFLUSH))
}
