package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// ErrNoRoom says that neither the state folder nor any spare one could be written.
var ErrNoRoom = errors.New("there is nowhere to store it")

// Places returns Dir, and then the spare folders that hold what it had no room for. It creates none,
// and leaves out any that is not this user's alone.
func Places() ([]string, error) {
	dir, err := Dir()
	if err != nil {
		return nil, err
	}
	return append([]string{dir}, slices.DeleteFunc(spares(dir), func(spare string) bool {
		info, err := os.Lstat(spare) // another user may have been first, with a folder or a link
		return err != nil || !info.IsDir() || !private(info)
	})...), nil
}

// Store calls write with Dir, and then with each spare folder for as long as its error is one of the disk.
func Store(write func(place string) error, ofDisk func(error) bool) error {
	dir, err := Dir()
	if err != nil {
		return err
	}
	first := write(dir)
	if first == nil || !ofDisk(first) {
		return first
	}
	for _, spare := range spares(dir) {
		_ = os.MkdirAll(spare, 0o700) // or else it is left out
	}
	places, _ := Places() // Dir has been found
	for _, spare := range places[1:] {
		if err := write(spare); err == nil || !ofDisk(err) {
			return err
		}
	}
	return fmt.Errorf("%w: %w", ErrNoRoom, first)
}

// Find returns the paths, in every place, that fit a slash-separated pattern. With
// an error, which says that a folder may not be listed, it returns the rest.
func Find(pattern string) (paths []string, err error) {
	places, err := Places()
	for _, place := range places {
		dir := filepath.Join(place, filepath.FromSlash(path.Dir(pattern)))
		entries, unread := os.ReadDir(dir)
		if errors.Is(unread, fs.ErrPermission) {
			err = unread
		}
		for _, entry := range entries {
			if fits, _ := path.Match(path.Base(pattern), entry.Name()); fits {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths, err
}

// spares names them in order: one in the cache, one among the temporary files, and one in memory.
func spares(state string) (dirs []string) {
	if cache, err := CacheDir("spare"); err == nil {
		dirs = append(dirs, cache)
	}
	for _, shared := range []string{os.TempDir(), "/dev/shm"} {
		if info, err := os.Stat(shared); err == nil && info.IsDir() && filepath.IsAbs(shared) {
			dirs = append(dirs, filepath.Join(shared, fmt.Sprintf("doorseal-spare-%.8x", sha256.Sum256([]byte(state)))))
		}
	}
	return slices.Compact(dirs)
}
