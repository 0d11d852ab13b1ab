package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/doorseal/doorseal/internal/wire"
)

// CopyIn writes a file in the sandbox, and makes its folders. A relative path starts at the copy of the folder.
func (s *Sandbox) CopyIn(ctx context.Context, path string, content io.Reader) error {
	source := &failingReader{Reader: content}
	if err := s.copy(ctx, `mkdir -p -- "$(dirname -- "$0")" && cat >"$0"`, path, Command{Stdin: source}); err != nil {
		return err
	}
	return source.err
}

// A failingReader keeps its error, which the command only sees as the end of its input.
type failingReader struct {
	io.Reader
	err error
}

func (r *failingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// CopyOut reads a file in the sandbox. What ran there chose its content and its size.
func (s *Sandbox) CopyOut(ctx context.Context, path string, to io.Writer) error {
	return s.copy(ctx, `cat <"$0"`, path, Command{Stdout: to})
}

func (s *Sandbox) copy(ctx context.Context, script, path string, command Command) error {
	var complaint firstBytes
	command.Args, command.Stderr = []string{"sh", "-c", script, path}, &complaint
	status, err := s.Exec(ctx, command)
	if err == nil && status != 0 {
		err = cmp.Or(ctx.Err(), errors.New(wire.Quote(strings.TrimSpace(complaint.String()))))
	}
	if err != nil {
		return fmt.Errorf("copying %q: %w", path, err)
	}
	return nil
}

// firstBytes keeps the start of what is written to it, however much a guest sends.
type firstBytes struct{ bytes.Buffer }

func (b *firstBytes) Write(p []byte) (int, error) {
	b.Buffer.Write(p[:min(len(p), 1024-b.Len())])
	return len(p), nil
}
