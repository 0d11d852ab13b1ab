//go:build !linux && !darwin

package restore

import (
	"io/fs"
	"os"
)

func isHardLinked(fs.FileInfo) bool { return false }
func copyAttributes(_, _ *os.File)  {}
