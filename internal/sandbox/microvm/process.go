//go:build linux

package microvm

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/doorseal/doorseal/internal/sandbox/wire"
)

// A process is a running VMM.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	output tail
}

// inherited are the files that a VMM gets as descriptors, so that they need no name on disk.
type inherited []*os.File

// fd returns the number that file will have in the VMM.
func (files *inherited) fd(file *os.File) int {
	*files = append(*files, file)
	return 2 + len(*files)
}

// path returns a name by which the VMM can open file.
func (files *inherited) path(file *os.File) string {
	return fmt.Sprintf("/proc/self/fd/%d", files.fd(file))
}

func startProcess(program, dir string, args []string, files inherited) (*process, error) {
	p := &process{cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.ExtraFiles = dir, []string{}, files
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	// In a session of its own, the VMM gets neither the terminal nor its Ctrl-C.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	started := make(chan error)
	go func() {
		// Pdeathsig fires when the thread that forked ends, so that thread stays here.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // its output says more than its status
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) kill() {
	select {
	case <-p.exited:
	default:
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // the group, in case the program is a wrapper
		<-p.exited
	}
}

// A tail keeps the end of what is written to it, however much a guest prints.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const limit = 16 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-limit):]
	return len(p), nil
}

// lines returns the last few lines. After a panic they end with its reason, not its stack.
func (t *tail) lines() []string {
	const limit = 6
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.FieldsFunc(string(t.data), func(r rune) bool { return r == '\r' || r == '\n' })
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "Kernel panic") }); i >= 0 {
		lines = lines[:i+1]
	}
	lines = lines[max(0, len(lines)-limit):]
	for i := range lines {
		lines[i] = wire.Quote(lines[i])
	}
	return lines
}
