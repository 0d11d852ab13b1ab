package parts

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/doorseal/doorseal/internal/progress"
)

func (p Part) unpack(ctx context.Context, archive *os.File, dir string, shown io.Writer) error {
	info, err := archive.Stat()
	if err = errors.Join(err, os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	meter := progress.Start(shown, "unpacking "+p.Name, progress.Bytes, info.Size())
	defer meter.Stop()
	return p.Unpack(io.TeeReader(untilDone{ctx, archive}, meter), dir)
}

// Untar writes into dir each member for which place returns a name. Those must be regular files.
// Of a member, only its content is taken.
func Untar(archive io.Reader, dir string, mode fs.FileMode, place func(member string) string) error {
	members := tar.NewReader(io.LimitReader(archive, maxSize))
	for room := int64(maxSize); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		member := strings.TrimPrefix(header.Name, "./")
		name := place(member)
		switch {
		case header.Typeflag != tar.TypeDir && !fs.ValidPath(member):
			return fmt.Errorf("%q leads out of the archive", member)
		case name == "":
			continue
		case header.Typeflag != tar.TypeReg:
			return fmt.Errorf("%q is not a regular file", member)
		case header.Size > room:
			return fmt.Errorf("it holds more than %d MiB", maxSize>>20)
		}
		room -= header.Size
		if err := Write(filepath.Join(dir, name), mode, members); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("it holds more than one %s", name)
		} else if err != nil {
			return err
		}
	}
}

// Write makes a new file, and the folders above it.
func Write(path string, mode fs.FileMode, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
