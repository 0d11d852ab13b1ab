//go:build linux

// Package cgroup has the host's kernel bound a container, where cgroup v2 lets this user make a
// group. It changes no group but its own.
package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Limits are what a group may use. Zero processes means no limit.
type Limits struct {
	MemoryMiB, CPUs, Processes int
}

// A Group is a cgroup that lasts until Close. Nil is a valid one, that limits nothing.
type Group struct {
	dir string
	// inner holds the processes. One that mounts cgroup2 in a namespace of its own sees only
	// that, and so cannot lift the limits, which are on dir.
	inner *os.File
	// starved remembers for RanOutOfMemory, which is also asked after Close.
	starved atomic.Bool
}

// New makes a group in the place.
func (p Place) New(limits Limits) (*Group, error) {
	p.sweep()
	dir, err := os.MkdirTemp(p.Dir, fmt.Sprintf("doorseal-%d-", os.Getpid()))
	if err != nil {
		return nil, err
	}
	g := &Group{dir: dir}
	if err := g.set(p, limits); err != nil {
		return nil, errors.Join(err, remove(dir))
	}
	return g, nil
}

func (g *Group) set(p Place, limits Limits) (err error) {
	const period = 100_000 // microseconds
	write := func(name string, value any) error {
		file, err := os.OpenFile(filepath.Join(g.dir, name), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = fmt.Fprint(file, value)
		return errors.Join(err, file.Close())
	}
	// The kernel may count no swap, and the CPU controller is often off. The caller also pins CPUs.
	optional := func(err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	processes := p.processes
	if limits.Processes > 0 {
		processes = min(processes, limits.Processes)
	}
	inner := filepath.Join(g.dir, "sandbox")
	if err := errors.Join(
		write("memory.max", int64(limits.MemoryMiB)<<20), optional(write("memory.swap.max", 0)),
		write("pids.max", processes), optional(write("cpu.max", fmt.Sprint(limits.CPUs*period, period))),
		write("cgroup.max.descendants", 1), os.Mkdir(inner, 0o755),
		os.Chmod(g.dir, 0o755), // so that ps and systemd-cgls can read it
	); err != nil {
		return err
	}
	g.inner, err = os.Open(inner)
	return err
}

// Attr has a process start inside the group, which unlike moving it there takes no time.
func (g *Group) Attr() *syscall.SysProcAttr {
	if g == nil {
		return nil
	}
	return &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(g.inner.Fd())}
}

// Close removes the group, once the processes that were killed in it have gone.
func (g *Group) Close() error {
	if g == nil {
		return nil
	}
	g.RanOutOfMemory()
	err := remove(g.dir)
	for deadline := time.Now().Add(10 * time.Second); errors.Is(err, unix.EBUSY) && time.Now().Before(deadline); err = remove(g.dir) {
		time.Sleep(time.Millisecond)
	}
	return errors.Join(err, g.inner.Close())
}

// RanOutOfMemory reports whether the kernel has killed a process to keep the limit.
func (g *Group) RanOutOfMemory() bool {
	if g == nil {
		return false
	}
	events := fields(g.dir, "memory.events")
	i := slices.Index(events, "oom_kill")
	if i >= 0 && i+1 < len(events) && events[i+1] != "0" {
		g.starved.Store(true)
	}
	return g.starved.Load()
}

// remove fails while the group holds a process.
func remove(dir string) error {
	if err := unix.Rmdir(filepath.Join(dir, "sandbox")); err != nil && !errors.Is(err, unix.ENOENT) {
		return err
	}
	return unix.Rmdir(dir)
}

// sweep removes the empty groups of owners that were killed.
func (p Place) sweep() {
	entries, _ := os.ReadDir(p.Dir)
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), "doorseal-")
		owner, _, _ := strings.Cut(rest, "-")
		if pid, _ := strconv.Atoi(owner); ours && pid > 0 && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			_ = remove(filepath.Join(p.Dir, entry.Name())) // the next sweep tries again
		}
	}
}
