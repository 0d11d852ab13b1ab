package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/testenv"
)

// A trial runs one command again and again from the same state, with a fault at another point each time.
type trial struct {
	*testing.T
	// root holds the project and the home, and saved a copy of it.
	root, project, saved string
}

func newTrial(t *testing.T) *trial {
	t.Helper()
	dir := t.TempDir()
	r := &trial{T: t, root: filepath.Join(dir, "root"), project: filepath.Join(dir, "root", "project"), saved: filepath.Join(dir, "saved")}
	testenv.Home(t)
	for variable, folder := range map[string]string{"HOME": "home", "XDG_CONFIG_HOME": "home/config", "XDG_STATE_HOME": "home/state", "XDG_DATA_HOME": "home/data", "XDG_CACHE_HOME": "home/cache"} {
		t.Setenv(variable, filepath.Join(r.root, folder))
	}
	t.Setenv("DOORSEAL_SYSTEM_ROOT", t.TempDir())
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	if err := os.MkdirAll(r.project, 0o755); err != nil {
		t.Fatal(err)
	}
	r.sh(`mkdir "$HOME"`)
	return r
}

// sh runs a script in the project, which must succeed, and returns its output.
func (r *trial) sh(script string, args ...string) string {
	r.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = r.project
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (r *trial) save()  { r.sh(`rm -rf "$2"; cp -a "$1" "$2"`, r.root, r.saved) }
func (r *trial) reset() { r.sh(`cd /; rm -rf "$1"; cp -a "$2" "$1"`, r.root, r.saved) }

func (r *trial) command(args []string) *exec.Cmd {
	cmd := exec.Command("doorseal", args...)
	cmd.Dir = r.project
	return cmd
}

// survives calls check after each way of cutting the command short, and after it has run to its end.
func (r *trial) survives(check func(), args ...string) {
	r.save()
	whole := r.T
	defer func() { r.T = whole }()
	for name, faults := range map[string]func(func(), []string){"killed": r.killed, "full disk": r.onFullDisk} {
		whole.Run(name, func(t *testing.T) {
			r.T = t
			faults(check, args)
		})
	}
}

// killed kills the command before its first change to a file, then before its second, and so on.
func (r *trial) killed(check func(), args []string) {
	for point, done := 1, false; !done; point++ {
		r.reset()
		changes := 0
		done = r.trace(args, func(uint64) (kill bool) { changes++; return changes == point })
		if done && point < 3 {
			r.Fatalf("it made only %d changes", changes)
		}
		r.Logf("killed before change %d", point)
		check()
	}
}

// onFullDisk runs the command with no free page, then with one, and so on.
func (r *trial) onFullDisk(check func(), args []string) {
	if exec.Command(testenv.Tool(r, "unshare"), "-Urm", "mount", "-t", "tmpfs", "none", r.saved).Run() != nil {
		testenv.Missing(r, "the right to make a mount namespace")
	}
	const script = `root=$1 saved=$2 disk=$3 free=$4; shift 4
		mount -t tmpfs -o size=64m none "$disk"; cp -a "$saved/." "$disk"
		set -- $(stat -f -c '%b %f' "$disk") "$@"; mount -t tmpfs -o remount,nr_blocks=$(($1 - $2 + free)) --options-source=disable none "$disk"; shift 2
		mount --bind "$disk" "$root"
		(cd "$root/project"; doorseal "$@" && echo done || echo "status $?")
		umount "$root"; rm -rf "$root"; cp -a "$disk" "$root"`
	disk := r.TempDir()
	for free := 0; ; free++ {
		out := r.sh(`cd /; exec unshare -Urm sh -ec "$@"`, append([]string{script, "sh", r.root, r.saved, disk, strconv.Itoa(free)}, args...)...)
		r.Logf("with %d free pages:\n%s", free, out)
		done := strings.HasSuffix(out, "done\n")
		if done && free == 0 || !done && !strings.Contains(out, "no space left on device") {
			r.Fatal("it does not say that the disk is full")
		}
		if check(); done {
			return
		}
	}
}

// together starts the commands at the same time. Each must succeed, unless it has one of the statuses.
func (r *trial) together(statuses []int, commands ...[]string) {
	var group sync.WaitGroup
	for _, args := range commands {
		group.Go(func() {
			cmd := r.command(args)
			if out, err := cmd.CombinedOutput(); err != nil && !slices.Contains(statuses, cmd.ProcessState.ExitCode()) {
				r.Errorf("doorseal %s: %v\n%s", args, err, out)
			}
		})
	}
	group.Wait()
}

// trace runs doorseal, and calls before ahead of each system call that changes a file, on
// whichever thread. It reports whether doorseal came to its own end.
func (r *trial) trace(args []string, before func(call uint64) (kill bool)) bool {
	runtime.LockOSThread() // the tracer is a thread
	defer runtime.UnlockOSThread()
	cmd := r.command(args)
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := cmd.Start(); err != nil {
		testenv.Missing(r, "the right to trace a child: "+err.Error())
	}
	defer func() { _ = cmd.Process.Release() }()
	pid, killed := cmd.Process.Pid, false
	for first := true; ; first = false {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL|unix.WNOTHREAD, nil)
		if first && err == nil {
			err = unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL)
		}
		signal := status.StopSignal()
		switch {
		case err != nil:
			r.Fatal(err)
		case !status.Stopped() && thread == pid:
			return !killed
		case !status.Stopped() || killed:
			continue
		case signal == unix.SIGTRAP|0x80:
			if call, changes := r.changesFile(thread); changes && before(call) {
				killed = unix.Kill(pid, unix.SIGKILL) == nil
				continue
			}
			signal = 0
		case signal == unix.SIGTRAP, signal == unix.SIGSTOP: // of the tracing itself
			signal = 0
		}
		_ = unix.PtraceSyscall(thread, int(signal)) // the thread may have ended
	}
}

// changesFile tells which call a stopped thread is entering. Making an empty file or folder does not
// count, nor does filling a draft: the next rename finds much the same.
func (r *trial) changesFile(thread int) (call uint64, changes bool) {
	var info struct {
		op      uint8
		_       [23]byte
		call    uint64
		operand [6]uint64
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	if errno != 0 || info.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return 0, false
	}
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, info.operand[0])) // without one, it is no file
	switch draft := strings.HasSuffix(target, ".tmp") || strings.Contains(target, ".tmp/"); info.call {
	case unix.SYS_WRITE, unix.SYS_PWRITE64:
		return info.call, strings.HasPrefix(target, r.root) && !draft
	case unix.SYS_UNLINKAT:
		return info.call, info.operand[2] != unix.AT_REMOVEDIR && !draft // Go tries a folder as a file first
	}
	return info.call, info.call == unix.SYS_RENAMEAT || info.call == unix.SYS_RENAMEAT2 || info.call == unix.SYS_LINKAT
}
