package state

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Spares returns the folders to try, in order, for what Dir has no room for: one in the cache, one among the
// temporary files, and one in memory. It creates them, and leaves out any that is not this user's alone.
func Spares() []string {
	for _, dir := range spares() {
		_ = os.MkdirAll(dir, 0o700) // or else it is left out
	}
	return SparesInUse()
}

// SparesInUse is Spares for a reader: it creates none.
func SparesInUse() []string {
	return slices.DeleteFunc(spares(), func(dir string) bool {
		info, err := os.Lstat(dir) // another user may have been first, with a folder or a link
		return err != nil || !info.IsDir() || !private(info)
	})
}

func spares() (dirs []string) {
	state, err := Dir()
	if err != nil {
		return nil
	}
	if cache, err := CacheDir(); err == nil {
		dirs = append(dirs, filepath.Join(cache, "spare"))
	}
	for _, shared := range []string{os.TempDir(), "/dev/shm"} {
		if info, err := os.Stat(shared); err == nil && info.IsDir() && filepath.IsAbs(shared) {
			dirs = append(dirs, filepath.Join(shared, fmt.Sprintf("doorseal-spare-%.8x", sha256.Sum256([]byte(state)))))
		}
	}
	return slices.Compact(dirs)
}
