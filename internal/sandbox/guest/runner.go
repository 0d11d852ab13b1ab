//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/sandbox/wire"
)

// A runner starts commands. As process 1 inherits every orphan, it does all the waiting itself.
type runner struct {
	ports ports

	setup   func(wire.Setup) error
	mu      sync.Mutex
	running map[int]chan<- byte // process id → where its status goes

	reporter reporter
}

func newRunner(setup func(wire.Setup) error) *runner {
	r := &runner{setup: setup, running: map[int]chan<- byte{}}
	exited := make(chan os.Signal, 1)
	signal.Notify(exited, unix.SIGCHLD)
	go func() {
		for range exited {
			r.reap()
		}
	}()
	return r
}

func (r *runner) reap() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		var wait unix.WaitStatus
		pid, _ := unix.Wait4(-1, &wait, unix.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		status := wait.ExitStatus()
		if wait.Signaled() {
			status = 128 + int(wait.Signal())
		}
		if done, ok := r.running[pid]; ok {
			done <- byte(status)
			delete(r.running, pid)
		}
	}
}

func (r *runner) signal(request wire.Signal) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, ok := r.running[request.PID]; !ok {
		return os.ErrProcessDone
	}
	return unix.Kill(-request.PID, unix.Signal(request.Number))
}

// run serves an Exec stream from start to exit.
func (r *runner) run(stream *wire.Stream, request wire.Exec) error {
	var ours, theirs [3]*os.File
	defer closeAll(ours[:])
	defer closeAll(theirs[:])
	for i := range ours {
		// Only its owner can reopen a pipe as /dev/stdout.
		err := asUser(func() (err error) {
			ours[i], theirs[i], err = os.Pipe()
			return err
		})
		if err != nil {
			return err
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]

	pid, done, err := r.start(request, theirs)
	if err != nil {
		return err
	}
	closeAll(theirs[:])
	if err := stream.SendJSON(wire.KindDone, pid); err != nil {
		return err
	}
	go feed(ours[0], stream)
	var output sync.WaitGroup
	output.Go(func() { drain(stream.Writer(wire.KindStdout), ours[1]) })
	output.Go(func() { drain(stream.Writer(wire.KindStderr), ours[2]) })

	status := <-done
	// A background process may hold the pipes open for ever.
	if err := errors.Join(ours[1].SetReadDeadline(time.Now()), ours[2].SetReadDeadline(time.Now())); err != nil {
		return err
	}
	output.Wait()
	return stream.Send(wire.KindExit, []byte{status})
}

func (r *runner) start(request wire.Exec, stdio [3]*os.File) (int, <-chan byte, error) {
	program, err := lookPath(request)
	if err != nil {
		return 0, nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	pid, err := syscall.ForkExec(program, request.Args, &syscall.ProcAttr{
		Dir:   string(request.Dir),
		Env:   request.Env,
		Files: []uintptr{stdio[0].Fd(), stdio[1].Fd(), stdio[2].Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true, Credential: credential()},
	})
	if err != nil {
		return 0, nil, fmt.Errorf("starting %s: %w", program, err)
	}
	done := make(chan byte, 1)
	r.running[pid] = done
	return pid, done, nil
}

// lookPath finds the program in the command's own PATH, which os/exec cannot do.
func lookPath(request wire.Exec) (string, error) {
	if len(request.Args) == 0 {
		return "", errors.New("no command")
	}
	name := request.Args[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, variable := range request.Env {
		path, ok := strings.CutPrefix(variable, "PATH=")
		if !ok {
			continue
		}
		for _, dir := range filepath.SplitList(path) {
			program := filepath.Join(dir, name)
			if info, err := os.Stat(program); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
				return program, nil
			}
		}
	}
	return "", fmt.Errorf("%s: command not found", name)
}

// feed copies Stdin frames to the command. It reads on after the command has closed its input,
// so that the host is never left blocked.
func feed(stdin *os.File, stream *wire.Stream) {
	defer stdin.Close()
	for {
		kind, data, err := stream.Receive()
		if err != nil || kind != wire.KindStdin || len(data) == 0 {
			return
		}
		_, _ = stdin.Write(data)
	}
}

// drain copies a pipe to the host until it ends. When its deadline says that the command has
// exited, drain copies what the pipe holds at that moment, and stops.
func drain(host io.Writer, pipe *os.File) {
	if _, err := io.Copy(host, pipe); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	_ = pipe.SetReadDeadline(time.Time{})
	if pending, err := unix.IoctlGetInt(int(pipe.Fd()), unix.TIOCINQ); err == nil {
		_, _ = io.CopyN(host, pipe, int64(pending))
	}
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
