package safefile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Exchange swaps what is at two names in one step. Either may be absent. So a caller can
// look at what it displaced, even if that was written after it last looked.
//
// Where the file system cannot swap, what is at name is only replaced or removed.
func Exchange(root *os.Root, staged, name string) error {
	if _, err := root.Lstat(staged); errors.Is(err, fs.ErrNotExist) {
		if err := root.Rename(name, staged); !errors.Is(err, syscall.EXDEV) {
			return err
		}
		return root.Remove(name)
	}
	err := swapOrPlace(root, staged, name)
	if errors.Is(err, errors.ErrUnsupported) {
		return root.Rename(staged, name)
	}
	return err
}
