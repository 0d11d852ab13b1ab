//go:build linux

package guest

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// credential makes a command the sandbox's user. Under bubblewrap the guest is that user already.
func credential() *syscall.Credential {
	if os.Getuid() == UID {
		return nil
	}
	return &syscall.Credential{Uid: UID, Gid: UID}
}

// asUser calls do with the sandbox user's rights, so that what it creates is that user's. gVisor
// lets nobody give a pipe or a terminal away afterwards.
func asUser(do func() error) error {
	if os.Getuid() == UID {
		return do()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := setThreadUser(UID); err != nil {
		return err
	}
	defer setThreadUser(0) //nolint:errcheck // the real user, which is root, can always be taken back
	return do()
}

// setThreadUser sets the effective user of this thread alone, which package syscall cannot.
func setThreadUser(uid uintptr) error {
	const unchanged = ^uintptr(0)
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, unchanged, uid, unchanged); errno != 0 {
		return errno
	}
	return nil
}
