//go:build linux && amd64

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/sandbox/sandboxtest"
	"github.com/doorseal/doorseal/internal/testenv"
)

func TestRunLeavesNothingAfterASignal(t *testing.T) {
	testenv.Tool(t, "qemu-system-x86_64")
	home, project, temp := testenv.Home(t), t.TempDir(), t.TempDir()
	for _, test := range []struct {
		name   string
		signal syscall.Signal
		script string // if it prints nothing, the signal comes during the boot
		status int
	}{
		{"Ctrl-C while booting", syscall.SIGINT, "", 130},
		{"Ctrl-C", syscall.SIGINT, "trap 'exit 9' INT; echo ready;", 9},
		{"SIGTERM ignored", syscall.SIGTERM, "trap '' TERM; echo ready;", 143},
		{"kill -9", syscall.SIGKILL, "echo ready;", -1},
	} {
		t.Run(test.name, func(t *testing.T) {
			run := exec.CommandContext(t.Context(), "doorseal", "run", "--vmm", "qemu", "--allow-unsealed", "--boot-timeout", "3m",
				"--", "sh", "-c", test.script+"while :; do sleep 1; done")
			run.Dir, run.Env, run.Stderr = project, append(os.Environ(), "TMPDIR="+temp), os.Stderr
			run.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			stdout, err := run.StdoutPipe()
			sandboxtest.Must(t, err)
			sandboxtest.Must(t, run.Start())
			vmm := awaitChild(t, run.Process.Pid)
			if test.script != "" {
				_, err = bufio.NewReader(stdout).ReadString('\n')
				sandboxtest.Must(t, err)
			}

			sandboxtest.Must(t, syscall.Kill(-run.Process.Pid, test.signal)) // the group, as a terminal does
			if err := run.Wait(); run.ProcessState.ExitCode() != test.status {
				t.Errorf("got %v, want status %d", err, test.status)
			}
			if !exits(vmm) {
				t.Error("the VMM is still running")
				_ = unix.PidfdSendSignal(vmm, unix.SIGKILL, nil, 0)
			}
			for _, dir := range []string{temp, project, home + "/.cache/doorseal/sandbox/v1/scratch"} {
				if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
					t.Errorf("%s holds %v, %v", dir, left, err)
				}
			}
		})
	}
}

// awaitChild returns a pidfd for the QEMU that a process starts.
func awaitChild(t *testing.T, parent int) int {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		stats, _ := filepath.Glob("/proc/[0-9]*/stat")
		for _, path := range stats {
			stat, _ := os.ReadFile(path)
			var pid, ppid int
			var name, state string
			_, _ = fmt.Sscan(string(stat), &pid, &name, &state, &ppid)
			if ppid == parent && strings.HasPrefix(name, "(qemu") {
				child, err := unix.PidfdOpen(pid, 0)
				sandboxtest.Must(t, err)
				t.Cleanup(func() { _ = unix.Close(child) })
				return child
			}
		}
	}
	t.Fatal("no VMM started")
	return 0
}

func exits(pidfd int) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 60_000)
		if !errors.Is(err, unix.EINTR) {
			return ready == 1
		}
	}
}
