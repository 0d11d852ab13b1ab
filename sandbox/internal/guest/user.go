//go:build linux

package guest

import (
	"errors"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// asSandboxUser makes a command the sandbox's user. Under bubblewrap the guest is that user already.
func (r *runner) asSandboxUser(attributes *syscall.SysProcAttr) *syscall.SysProcAttr {
	if r.gvisor {
		// gVisor shows the host user's files as root's. In a user namespace they are the command's own.
		ids := []syscall.SysProcIDMap{{ContainerID: UID, HostID: r.owner, Size: 1}}
		attributes.Cloneflags, attributes.UidMappings, attributes.GidMappings = syscall.CLONE_NEWUSER, ids, ids
	}
	if os.Geteuid() != UID {
		attributes.Credential = &syscall.Credential{Uid: UID, Gid: UID, NoSetGroups: r.gvisor}
	}
	return attributes
}

// isolateInit keeps gVisor's init, and its devices, from commands that to its kernel are root without capabilities.
func isolateInit() error {
	const other = 1
	return errors.Join(os.Chown("/dev", other, other), syscall.Setresuid(other, 0, other))
}

// asUser calls do with the sandbox user's rights, so that what it creates is that user's.
func (r *runner) asUser(do func() error) error {
	if os.Geteuid() == r.owner {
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
