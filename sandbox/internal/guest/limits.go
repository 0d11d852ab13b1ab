//go:build linux

package guest

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// reserve is how many threads the init may have beyond the limit on processes. Under bubblewrap
// they count against the same user, and a fork bomb must not starve them.
const reserve = 64

// limitProcesses caps the processes and threads of the sandbox's user, for pid and what it starts.
func limitProcesses(pid, count int) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &limit); err != nil {
		return err
	}
	limit.Max = min(limit.Max, uint64(count))
	limit.Cur = limit.Max
	return unix.Prlimit(pid, unix.RLIMIT_NPROC, &limit, nil)
}

// reserveThreads leaves Go's runtime with that many idle threads. It never gives one up, and dies if it
// needs one and can have none.
func reserveThreads(count int) {
	var taken sync.WaitGroup
	taken.Add(count)
	for range count {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			taken.Done()
			taken.Wait()
		}()
	}
	taken.Wait()
}

// watchMemory stands in for a kernel of the guest's own: whenever the commands together hold more
// than limit bytes, it kills the largest.
func watchMemory(limit int64) {
	for range time.Tick(250 * time.Millisecond) {
		entries, _ := os.ReadDir("/proc")
		var total, most int64
		largest := 0
		for _, entry := range entries {
			if pid, _ := strconv.Atoi(entry.Name()); pid > 1 {
				held := privateMemory(pid)
				if total += held; held > most {
					largest, most = pid, held
				}
			}
		}
		// gVisor counts a process's mapped files as private, but knows the true total.
		if total > limit && (!underGVisor() || memoryInfo("AnonPages")-memoryInfo("Shmem") > limit) {
			_ = unix.Kill(largest, unix.SIGKILL) // it may have just ended
		}
	}
}

// privateMemory is what a process holds apart from files. One that has ended holds nothing.
func privateMemory(pid int) int64 {
	var size, resident, shared int64
	pages, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(pages), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}

// memoryInfo returns one figure of /proc/meminfo, in bytes.
func memoryInfo(name string) int64 {
	var kib int64
	table, _ := os.ReadFile("/proc/meminfo")
	_, rest, _ := strings.Cut(string(table), "\n"+name+":")
	_, _ = fmt.Sscan(rest, &kib)
	return kib << 10
}
