//go:build linux || darwin

package safefile

import (
	"errors"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

func swapOrPlace(root *os.Root, from, to string) error {
	var folders [2]int
	for i, name := range []string{from, to} {
		folder, err := root.OpenFile(path.Dir(name), os.O_RDONLY|unix.O_DIRECTORY, 0)
		if err != nil {
			return err
		}
		defer folder.Close()
		folders[i] = int(folder.Fd())
	}
	err := rename(folders[0], path.Base(from), folders[1], path.Base(to), swap)
	if errors.Is(err, unix.ENOENT) {
		err = rename(folders[0], path.Base(from), folders[1], path.Base(to), noReplace)
	}
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}
