package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// grace is how long a server has to end, at each step of ending it.
const grace = time.Second

// A piped server speaks over its standard input and output.
type piped struct {
	input, output *os.File
	lines         lineReader
	// stop ends the server by force.
	stop   context.CancelFunc
	exited chan struct{}
	fate   error
}

// pipe returns the server that run runs on the given input and output, to its end or to that of ctx.
func pipe(run func(ctx context.Context, stdin, stdout *os.File) (status int, err error)) (Server, error) {
	stdin, input, inErr := os.Pipe()
	output, stdout, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &piped{input: input, output: output, lines: newLineReader(output), stop: stop, exited: make(chan struct{})}
	go func() {
		switch status, err := run(ctx, stdin, stdout); {
		case err != nil:
			p.fate = err
		case status < 0:
			p.fate = errors.New("the server was ended by a signal")
		default:
			p.fate = fmt.Errorf("the server exited with status %d", status)
		}
		close(p.exited)
		_, _ = stdin.Close(), stdout.Close()
		_ = output.SetReadDeadline(time.Now().Add(5 * grace)) // for a child that left the group with the pipe
	}()
	return p, nil
}

// start runs a server on this machine. What it starts in turn ends with it.
func (c Command) start(stderr io.Writer) (Server, error) {
	return pipe(func(ctx context.Context, stdin, stdout *os.File) (int, error) {
		cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr, cmd.WaitDelay = c.Dir, append(os.Environ(), c.Env...), ownGroup(), grace
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		cmd.Cancel = func() error { signalGroup(cmd.Process, false); return nil }
		runtime.LockOSThread() // on Linux the server dies with the thread that started it
		if err := cmd.Start(); err != nil {
			return 0, fmt.Errorf("cannot start the server: %w", err)
		}
		_, _ = stdin.Close(), stdout.Close()
		_ = cmd.Wait() // the status says it all
		signalGroup(cmd.Process, true)
		return cmd.ProcessState.ExitCode(), nil
	})
}

func (p *piped) endsWithin(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

func (p *piped) Send(message []byte) error {
	_, err := p.input.Write(append(message[:len(message):len(message)], '\n'))
	return err
}

func (p *piped) Receive() ([]byte, error) {
	line, err := p.lines.next()
	switch {
	case err == nil, errors.Is(err, errTooLarge):
		return line, err
	case p.endsWithin(grace):
		return nil, p.fate
	}
	return nil, errors.New("the server closed its output")
}

func (p *piped) Close() {
	_ = p.input.Close()
	p.endsWithin(grace)
	p.stop()
	_ = p.output.Close()
	<-p.exited
}
