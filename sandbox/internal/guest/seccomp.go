//go:build linux

package guest

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// installSeccompFilter refuses this process and its commands what namespaces do not wall off: the
// user's keyrings, vsock, other CPUs, and the interfaces that most kernel exploits start from.
func installSeccompFilter() error {
	var native uint32
	switch runtime.GOARCH {
	case "amd64":
		native = unix.AUDIT_ARCH_X86_64
	case "arm64":
		native = unix.AUDIT_ARCH_AARCH64
	default:
		return fmt.Errorf("the container tier is not supported on %s", runtime.GOARCH)
	}
	const x32 = 1 << 30 // the bit that marks a call of that ABI
	refuse := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))
	filter := []unix.SockFilter{
		load(architecture), skip(unix.BPF_JEQ, native, 1, 0), refuse,
		load(callNumber), skip(unix.BPF_JGE, x32, 0, 1), refuse,
	}
	for _, call := range []uint32{
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG, unix.SYS_SCHED_SETAFFINITY,
		unix.SYS_IO_URING_SETUP, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD,
	} {
		filter = append(filter, skip(unix.BPF_JEQ, call, 0, 1), refuse)
	}
	filter = append(filter,
		skip(unix.BPF_JEQ, unix.SYS_SOCKET, 0, 3), load(firstArgument), skip(unix.BPF_JEQ, unix.AF_VSOCK, 0, 1), refuse)
	thread, err := install(filter, unix.SECCOMP_FILTER_FLAG_TSYNC)
	if thread != 0 && err == nil {
		return fmt.Errorf("thread %d did not take the seccomp filter", thread)
	}
	return err
}

// Offsets in seccomp_data.
const callNumber, architecture, firstArgument = 0, 4, 16

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func skip(test uint16, value uint32, ifTrue, ifFalse uint8) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jt: ifTrue, Jf: ifFalse}
}

func verdict(action uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: action} }

// install adds a filter, which allows what it comes to no verdict on. The flags say what the result is.
func install(filter []unix.SockFilter, flags uintptr) (uintptr, error) {
	filter = append(filter, verdict(unix.SECCOMP_RET_ALLOW))
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, fmt.Errorf("installing a seccomp filter: %w", errno)
	}
	return result, nil
}
