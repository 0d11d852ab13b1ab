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

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

func TestRunLeavesNothingAfterASignal(t *testing.T) {
	t.Run("container", func(t *testing.T) { testSignals(t, "container", "bwrap") })
	t.Run("gvisor", func(t *testing.T) { testSignals(t, "gvisor", "runsc") })
	t.Run("microvm", func(t *testing.T) { testSignals(t, "microvm", "qemu-system-x86_64") })
}

func testSignals(t *testing.T, tier, program string) {
	testenv.Tool(t, program)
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
		if test.script == "" && tier != "microvm" {
			continue // the others boot too fast to catch
		}
		t.Run(test.name, func(t *testing.T) {
			run := exec.CommandContext(t.Context(), "doorseal", "run", "--tier", tier, "--vmm", "qemu", "--allow-unsealed", "--boot-timeout", "3m",
				"--", "sh", "-c", test.script+"while :; do sleep 1; done")
			run.Dir, run.Env, run.Stderr = project, append(os.Environ(), "TMPDIR="+temp), os.Stderr
			run.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			stdout, err := run.StdoutPipe()
			sandboxtest.Must(t, err)
			sandboxtest.Must(t, run.Start())
			awaitChild(t, run.Process.Pid, program[:4])
			if test.script != "" {
				_, err = bufio.NewReader(stdout).ReadString('\n')
				sandboxtest.Must(t, err)
			}

			inside := descendants(t, run.Process.Pid)
			sandboxtest.Must(t, syscall.Kill(-run.Process.Pid, test.signal)) // the group, as a terminal does
			if err := run.Wait(); run.ProcessState.ExitCode() != test.status {
				t.Errorf("got %v, want status %d", err, test.status)
			}
			for _, process := range inside {
				if !exits(process) {
					t.Error("a part of the sandbox is still running")
					_ = unix.PidfdSendSignal(process, unix.SIGKILL, nil, 0)
				}
			}
			empty := []string{temp, project}
			if test.signal != syscall.SIGKILL || tier == "microvm" { // a container's scratch folder is left to the next run
				empty = append(empty, home+"/.cache/doorseal/sandbox/v1/scratch")
			}
			for _, dir := range empty {
				if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
					t.Errorf("%s holds %v, %v", dir, left, err)
				}
			}
		})
	}
}

// children returns the names of a process's children, by id.
func children(parent int) map[int]string {
	found := map[int]string{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		var pid, ppid int
		var name, state string
		if _, _ = fmt.Sscan(string(stat), &pid, &name, &state, &ppid); ppid == parent {
			found[pid] = strings.Trim(name, "()")
		}
	}
	return found
}

func awaitChild(t *testing.T, parent int, prefix string) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		for _, name := range children(parent) {
			if strings.HasPrefix(name, prefix) {
				return
			}
		}
	}
	t.Fatalf("%s did not start", prefix)
}

// descendants returns a pidfd for each process under parent.
func descendants(t *testing.T, parent int) (pidfds []int) {
	for pid := range children(parent) {
		if pidfd, err := unix.PidfdOpen(pid, 0); err == nil {
			t.Cleanup(func() { _ = unix.Close(pidfd) })
			pidfds = append(append(pidfds, pidfd), descendants(t, pid)...)
		}
	}
	return pidfds
}

func exits(pidfd int) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 60_000)
		if !errors.Is(err, unix.EINTR) {
			return ready == 1
		}
	}
}
