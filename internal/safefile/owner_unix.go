//go:build unix

package safefile

import (
	"errors"
	"io/fs"
	"syscall"
)

// OwnerOf returns nil for a file that is not on a disk.
func OwnerOf(info fs.FileInfo) *Owner {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return &Owner{int(stat.Uid), int(stat.Gid)}
	}
	return nil
}

// Forbidden reports whether a folder is there, and this user may not write in it.
func Forbidden(dir string) bool {
	const write = 2
	err := syscall.Access(dir, write)
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}
