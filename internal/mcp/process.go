package mcp

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// grace is how long a server has to end, at each step of ending it.
const grace = time.Second

// A piped server speaks over its standard input and output.
type piped struct {
	input  io.WriteCloser
	output lineReader
	// stop ends the server by force.
	stop   func()
	exited chan struct{}
	fate   error
	once   sync.Once
}

// pipe returns the server that run runs, to its end, on the given input and output. Stop must make run return.
func pipe(run func(stdin io.Reader, stdout io.Writer) (status int, err error), stop func()) Server {
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	p := &piped{input: input, output: newLineReader(output), exited: make(chan struct{})}
	p.stop = func() { _ = output.Close(); stop() }
	go func() {
		p.end(run(stdin, stdout))
		_, _ = stdin.Close(), stdout.Close()
	}()
	return p
}

// startProcess runs a server on this machine. What it starts in turn ends with it.
func startProcess(cmd *exec.Cmd) (Server, error) {
	stdin, input, inErr := os.Pipe()
	output, stdout, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	defer stdin.Close()
	defer stdout.Close()
	cmd.Stdin, cmd.Stdout, cmd.SysProcAttr, cmd.WaitDelay = stdin, stdout, ownGroup(), grace
	p := &piped{input: input, output: newLineReader(output), exited: make(chan struct{})}
	p.stop = func() {
		defer output.Close()
		select {
		case <-p.exited:
		default:
			if signalGroup(cmd.Process, false); !p.endsWithin(grace) {
				signalGroup(cmd.Process, true)
			}
		}
	}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // on Linux the server dies with the thread that started it
		err := cmd.Start()
		if started <- err; err != nil {
			return
		}
		_ = cmd.Wait() // the status says it all
		signalGroup(cmd.Process, true)
		p.end(cmd.ProcessState.ExitCode(), nil)
		_ = output.SetReadDeadline(time.Now().Add(5 * grace)) // for a child that left the group with the pipe
	}()
	if err := <-started; err != nil {
		_, _ = input.Close(), output.Close()
		return nil, fmt.Errorf("cannot start the server: %w", err)
	}
	return p, nil
}

func (p *piped) end(status int, err error) {
	switch p.fate = err; {
	case err != nil:
	case status < 0:
		p.fate = errors.New("the server was ended by a signal")
	default:
		p.fate = fmt.Errorf("the server exited with status %d", status)
	}
	close(p.exited)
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
	line, err := p.output.next()
	switch {
	case err == nil, errors.Is(err, errTooLarge):
		return line, err
	case p.endsWithin(grace):
		return nil, p.fate
	}
	return nil, errors.New("the server closed its output")
}

func (p *piped) Close() {
	p.once.Do(func() {
		_ = p.input.Close()
		p.endsWithin(grace)
		p.stop()
		<-p.exited
	})
}
