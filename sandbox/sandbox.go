// Package sandbox runs commands on a copy of a folder, behind the walls of "doorseal run": no
// network, no home and none of the host's environment. Nothing comes back but what is copied out.
//
// It does not check the folder: "doorseal check" does. It needs Linux, and the doorseal program of
// the same version, which is the sandbox's init.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	walls "github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/sandbox/wire"
)

// Options are named after the flags of "doorseal run", and have the same defaults.
type Options struct {
	Tier string   // "microvm", "gvisor" or "container"
	VMM  string   // "firecracker" or "qemu"
	With []string // the host's programs to bring in, beside a shell, core utilities and git

	CPUs, MemoryMiB, DiskMiB, Processes int

	// Doorseal is the doorseal program. Empty means the one in PATH.
	Doorseal string
}

// A Sandbox is a running sandbox, which dies with this process. It is safe for concurrent use.
type Sandbox struct {
	box *walls.Sandbox
}

// Start starts a sandbox that holds a copy of dir, at the same path. ctx bounds only the start.
func Start(ctx context.Context, dir string, options Options) (*Sandbox, error) {
	if min(options.CPUs, options.MemoryMiB, options.DiskMiB, options.Processes) < 0 {
		return nil, errors.New("a limit cannot be negative")
	}
	doorseal, err := exec.LookPath(cmp.Or(options.Doorseal, "doorseal"))
	if err == nil {
		doorseal, err = resolve(doorseal)
	}
	if err == nil {
		dir, err = resolve(dir)
	}
	if err != nil {
		return nil, err
	}
	snapshot, err := walls.Snapshot(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	box, err := walls.Start(ctx, snapshot, walls.Config{
		Tier: options.Tier, VMM: cmp.Or(options.VMM, "firecracker"), Init: doorseal, Tools: options.With,
		CPUs: options.CPUs, MemoryMiB: options.MemoryMiB, DiskMiB: options.DiskMiB, Processes: options.Processes,
	})
	if err != nil {
		return nil, err
	}
	return &Sandbox{box}, nil
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// A Command runs in the copy of the folder. Each stream may be nil.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer // written as the output comes
}

// Exec runs a command and returns its status, as a shell gives it. When ctx ends, the command gets
// SIGTERM. If it is still running a few seconds later, Exec returns ctx's error and leaves it to Close.
func (s *Sandbox) Exec(ctx context.Context, command Command) (status int, err error) {
	return s.box.Run(ctx, walls.Command{
		Args: command.Args, Stdin: command.Stdin, Stdout: orDiscard(command.Stdout), Stderr: orDiscard(command.Stderr),
	})
}

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}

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

// Close ends the sandbox and all that runs in it.
func (s *Sandbox) Close() error { return s.box.Close() }
