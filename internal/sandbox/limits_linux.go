package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func tierGaps(config Config) []Gap {
	if config.isMicroVM() {
		return nil
	}
	gaps := []Gap{{"memory", "is checked four times a second, so a burst can pass it, and files and shared memory do not count"}}
	switch {
	case config.Tier != Container:
	case !countsProcessesByNamespace():
		gaps = append(gaps, Gap{"processes", "is not enforced: it needs Linux 5.14 or later"})
	case os.Getuid() == 0:
		gaps = append(gaps, Gap{"processes", "is not enforced: the kernel exempts a container that root starts"})
	}
	return gaps
}

// countsProcessesByNamespace is false where a container's limit would count the user's other processes too.
func countsProcessesByNamespace() bool { return kernelAtLeast(5, 14) }

func kernelAtLeast(wantMajor, wantMinor int) bool {
	var system unix.Utsname
	var major, minor int
	_ = unix.Uname(&system) // it fails only on a bad pointer
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major > wantMajor || major == wantMajor && minor >= wantMinor
}
