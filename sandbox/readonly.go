package sandbox

import (
	"io/fs"
	"path"
	"slices"
)

// plainFiles keeps the names that are regular files, reached through no link: a mount on any other
// would land wherever the project points it.
func plainFiles(snapshot fs.FS, names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		if !fs.ValidPath(name) || name == "." {
			return true
		}
		for want := fs.FileMode(0); name != "."; name, want = path.Dir(name), fs.ModeDir {
			if info, err := fs.Lstat(snapshot, name); err != nil || info.Mode().Type() != want {
				return true
			}
		}
		return false
	})
}
