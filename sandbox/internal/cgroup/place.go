//go:build linux

package cgroup

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	mount = "/sys/fs/cgroup"
	// mostProcesses is the highest value that pids.max takes.
	mostProcesses = 4 << 20
)

// A Place is a cgroup in which this user can make groups with limits.
type Place struct {
	Dir string
	// processes is the limit on this process's own group, which a group beside it must keep to.
	processes int
}

// Find returns the place, or says why there is none.
func Find() (Place, error) {
	var system unix.Statfs_t
	if unix.Statfs(mount, &system) != nil || system.Type != unix.CGROUP2_SUPER_MAGIC {
		return Place{}, errors.New("this host does not use cgroup v2")
	}
	if !canStartInside() {
		return Place{}, errors.New("this host cannot start a process in a cgroup")
	}
	memberships, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return Place{}, err
	}
	_, own, _ := strings.Cut("\n"+string(memberships), "\n0::")
	own, _, _ = strings.Cut(own, "\n")
	return find(mount, own)
}

// canStartInside is false before Linux 5.7, and where a container's filter refuses clone3. It names
// a descriptor that cannot be open, so nothing starts, and only a kernel that knows the flag says EBADF.
func canStartInside() bool {
	const flags, cgroup = 0, 10 // fields of clone_args
	args := [11]uint64{flags: unix.CLONE_INTO_CGROUP | unix.CLONE_VM, cgroup: math.MaxInt32}
	_, _, errno := unix.RawSyscall(unix.SYS_CLONE3, uintptr(unsafe.Pointer(&args)), unsafe.Sizeof(args), 0)
	return errno == unix.EBADF
}

// find looks beside the group own, as the kernel gives no limits to the children of a group that
// holds processes, other than the root.
func find(mount, own string) (Place, error) {
	if !strings.HasPrefix(own, "/") || strings.HasPrefix(own+"/", "/../") {
		return Place{}, errors.New("doorseal's own cgroup is out of sight")
	}
	place := Place{Dir: filepath.Join(mount, filepath.Dir(own)), processes: mostProcesses}
	if unix.Access(place.Dir, unix.W_OK) != nil || unix.Access(filepath.Join(place.Dir, "cgroup.procs"), unix.W_OK) != nil {
		return Place{}, fmt.Errorf("the cgroup %s is not delegated to you", filepath.Dir(own))
	}
	for _, controller := range []string{"memory", "pids"} {
		if !slices.Contains(fields(place.Dir, "cgroup.subtree_control"), controller) {
			return Place{}, fmt.Errorf("the cgroup %s does not hand down the %s controller", filepath.Dir(own), controller)
		}
	}
	// A sandbox beside the group would be free of what the group is held to.
	for _, name := range []string{"memory.max", "memory.high", "cpu.max", "io.max"} {
		if limit := fields(filepath.Join(mount, own), name); len(limit) > 0 && limit[0] != "max" {
			return Place{}, fmt.Errorf("the sandbox stays under the %s of doorseal's own cgroup", name)
		}
	}
	if processes, err := strconv.Atoi(strings.Join(fields(filepath.Join(mount, own), "pids.max"), "")); err == nil {
		place.processes = processes
	}
	return place, nil
}

// fields returns the words in a group's file. One that is absent has none.
func fields(dir, name string) []string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.Fields(string(data))
}
