//go:build !linux && !darwin

package restore

import (
	"io/fs"
	"os"
)

func ownerOf(fs.FileInfo) *Owner    { return nil }
func isHardLinked(fs.FileInfo) bool { return false }
func copyAttributes(_, _ *os.File)  {}
