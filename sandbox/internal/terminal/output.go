//go:build linux

package terminal

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/text"
)

// A Guard filters those of a command's outputs that end on a terminal. Their writes must not overlap.
type Guard struct {
	recent  recent
	wire    tripwire
	screens []*screen
	pipes   []*pipe
	// torn means that another program copies sequences to the terminal, and may be in the middle of one.
	torn bool
}

// Output returns what the command should write to in place of w.
func (g *Guard) Output(w io.Writer) io.Writer {
	file, ok := w.(*os.File)
	if !ok {
		return w
	}
	if Is(file) {
		return g.screen(file, arranges)
	}
	if info, err := file.Stat(); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		p := &pipe{guard: g, file: file, filter: newFilter(draws, &g.recent)}
		p.exposure = sync.OnceValues(func() (exposure, string) { return follow(info, readers()) })
		g.pipes = append(g.pipes, p)
		return p
	}
	return w
}

func (g *Guard) screen(file *os.File, reach reach) *screen {
	s := &screen{guard: g, file: file, filter: newFilter(reach, &g.recent)}
	g.screens = append(g.screens, s)
	return s
}

// Close puts back what the command left set, and drops what it writes from now on. It tells messages if a pipe did
// not get all that was written.
func (g *Guard) Close(messages io.Writer) {
	for _, s := range g.screens {
		s.close()
	}
	for _, p := range g.pipes {
		if p.changed.Load() {
			_, name := p.exposure()
			fmt.Fprintf(messages, "doorseal: control codes were taken out of the output, as %s copies it to a terminal; "+
				"a file gets it unchanged\n", name)
		}
	}
}

// A screen is an output that is a terminal.
type screen struct {
	guard *Guard
	file  *os.File

	mu     sync.Mutex
	filter *filter
	closed bool
}

// Write never fails. A command whose terminal is gone must still get to end in good order.
func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return len(p), nil
	}
	out := s.filter.pass(p)
	if s.guard.torn {
		out = append([]byte(cancel), out...)
	}
	_, _ = s.file.Write(out)
	return len(p), nil
}

func (s *screen) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.closed = true
		s.send(s.filter.settings.undo())
	}
}

// send writes sequences of doorseal's own.
func (s *screen) send(sequences string) {
	if sequences != "" {
		_, _ = s.file.WriteString(sequences) // the terminal may be gone
	}
}

// A pipe is an output that another program reads.
type pipe struct {
	guard *Guard
	file  *os.File
	// exposure is asked at the first write, when the rest of the pipeline has had time to start.
	exposure func() (exposure, string)
	filter   *filter
	changed  atomic.Bool
}

func (p *pipe) Write(data []byte) (int, error) {
	out := data
	exposure, name := p.exposure()
	switch {
	case exposure == shows:
		out = p.filter.pass(data)
		p.changed.Store(p.filter.dropped)
	case exposure == mayShow && p.guard.wire.trips(data):
		err := fmt.Errorf("the output was cut off at a code that takes over a terminal, which %s may print", text.Visible(name))
		return 0, hint.With(err, "if it is data, send that program's output to a file")
	}
	p.guard.torn = p.guard.torn || exposure != hidden && bytes.Contains(out, []byte(esc))
	if _, err := p.file.Write(out); err != nil {
		return 0, err
	}
	return len(data), nil
}
