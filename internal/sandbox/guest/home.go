//go:build linux

package guest

import (
	"archive/tar"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/doorseal/doorseal/internal/sandbox/wire"
)

func (r *runner) putHome(file wire.HomeFile) error {
	home, err := os.OpenRoot(Home)
	if err != nil {
		return err
	}
	defer home.Close()
	if err := home.MkdirAll(path.Dir(file.Name), 0o700); err != nil {
		return err
	}
	mode := fs.FileMode(0o600)
	if file.Executable {
		mode = 0o700
	}
	out, err := home.OpenFile(file.Name, os.O_WRONLY|os.O_CREATE, mode)
	if err != nil {
		return err
	}
	_, err = out.WriteAt(file.Data, file.Offset)
	for name := file.Name; name != "." && os.Geteuid() != r.owner; name = path.Dir(name) {
		err = errors.Join(err, home.Lchown(name, UID, UID))
	}
	return errors.Join(err, out.Close(), home.Chtimes(file.Name, file.Modified, file.Modified))
}

func getHome(stream *wire.Stream, request []byte) error {
	var patterns []string
	if err := answer(stream, request, func(asked []string) error { patterns = asked; return nil }); err != nil {
		return err
	}
	home, archive := os.DirFS(Home), tar.NewWriter(stream.Conn())
	for _, pattern := range patterns {
		names, _ := fs.Glob(home, pattern) // the patterns are doorseal's own
		for _, name := range names {
			info, err := fs.Lstat(home, name)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			data, err := fs.ReadFile(home, name)
			if err == nil {
				err = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), ModTime: info.ModTime()})
			}
			if err == nil {
				_, err = archive.Write(data)
			}
			if err != nil {
				return err
			}
		}
	}
	return archive.Close()
}
