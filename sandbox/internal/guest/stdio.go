//go:build linux

package guest

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/wire"
)

// stdio holds both ends of a command's input, output and errors. A terminal is the first two of ours.
type stdio struct {
	ours, theirs [3]*os.File
}

// open makes pipes for whatever terminal, which may be nil, does not carry.
func (s *stdio) open(terminal *wire.Terminal) (err error) {
	if terminal == nil {
		if s.theirs[0], s.ours[0], err = os.Pipe(); err == nil {
			s.ours[1], s.theirs[1], err = os.Pipe()
		}
	} else {
		s.ours[0], s.theirs[0], err = openTerminal(terminal.Size)
		s.ours[1], s.theirs[1] = s.ours[0], s.theirs[0]
	}
	switch {
	case err != nil:
	case terminal != nil && terminal.Stderr:
		s.theirs[2] = s.theirs[1]
	default:
		s.ours[2], s.theirs[2], err = os.Pipe()
	}
	return err
}

// feed copies Stdin frames to the command. It reads on after the command has closed its input,
// so that the host is never left blocked.
func feed(stdin io.Writer, stream *wire.Stream) {
	for {
		kind, data, err := stream.Receive()
		if err != nil || kind != wire.KindStdin || len(data) == 0 {
			return
		}
		_, _ = stdin.Write(data)
	}
}

// drain copies a command's output to the host until it ends. When its deadline says that the
// command has exited, drain copies what is waiting at that moment, and stops.
func drain(host io.Writer, output *os.File) {
	if _, err := io.Copy(host, output); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	_ = output.SetReadDeadline(time.Time{})
	const largestPipe = 1 << 20
	_ = control(output, func(fd int) error {
		_, err := io.CopyN(host, waiting(fd), largestPipe)
		return err
	})
}

// waiting reads a descriptor that does not block, and ends when it has nothing more.
type waiting int

func (fd waiting) Read(p []byte) (int, error) {
	if n, _ := unix.Read(int(fd), p); n > 0 {
		return n, nil
	}
	return 0, io.EOF
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
