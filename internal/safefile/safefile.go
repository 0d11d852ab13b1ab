// Package safefile writes files whole or not at all, and never through a link
// that was planted under their name.
package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/doorseal/doorseal/internal/source"
)

// A File is a path and its new content.
type File struct {
	Path string
	Data []byte
	Mode fs.FileMode
}

// Write replaces the files. None is touched until all are on the disk.
func Write(files ...File) error {
	staged := make([]string, len(files))
	for i, f := range files {
		name, err := stage(f)
		if err != nil {
			return failure(f, err)
		}
		defer os.Remove(name)
		staged[i] = name
	}
	for i, f := range files {
		if err := os.Rename(staged[i], f.Path); err != nil {
			return failure(f, errors.Unwrap(err))
		}
	}
	return nil
}

// WritePrivate replaces a file that only its owner may read, and makes its folder.
func WritePrivate(path string, data []byte) error {
	f := File{path, data, 0o600}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return failure(f, err)
	}
	return Write(f)
}

func failure(f File, err error) error {
	return fmt.Errorf("cannot write %s: %w", f.Path, source.Cause(err))
}

func stage(f File) (string, error) {
	if info, err := os.Lstat(f.Path); err == nil && info.IsDir() {
		return "", errors.New("it is a folder")
	}
	temp, err := os.CreateTemp(filepath.Dir(f.Path), "."+filepath.Base(f.Path)+".*.tmp")
	if err != nil {
		return "", err
	}
	_, err = temp.Write(f.Data)
	if err = errors.Join(err, temp.Chmod(f.Mode), temp.Sync(), temp.Close()); err != nil {
		return "", errors.Join(err, os.Remove(temp.Name()))
	}
	return temp.Name(), nil
}

// Lock waits until no other process holds the mutex at path, and takes it. It is
// released when the process ends, however that happens.
func Lock(path string) (unlock func(), err error) {
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		unlock, err = lockedfile.MutexAt(path).Lock()
	}
	if err != nil {
		return nil, failure(File{Path: path}, err)
	}
	return unlock, nil
}
