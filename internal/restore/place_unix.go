//go:build linux || darwin

package restore

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func isHardLinked(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink > 1
}

// copyAttributes copies the extended attributes that this user may set, and so Linux's access control list.
func copyAttributes(to, from *os.File) {
	buffer := make([]byte, 64<<10) // the most that Linux allows
	n, err := unix.Flistxattr(int(from.Fd()), buffer)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		if n, err := unix.Fgetxattr(int(from.Fd()), name, buffer); err == nil && name != "security.capability" {
			_ = unix.Fsetxattr(int(to.Fd()), name, buffer[:n], 0)
		}
	}
}
