//go:build linux

package workspace

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/erofs/go-erofs"
	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/progress"
	"github.com/doorseal/doorseal/internal/sandbox/cache"
)

// Base returns the base's folder, which the cache keeps until release is called, also after Close.
func (s *Snapshot) Base() (dir string, release func() error, err error) {
	fd, err := unix.FcntlInt(s.base.Fd(), unix.F_DUPFD_CLOEXEC, 0) // a lock lasts while any descriptor does
	if err != nil {
		return "", nil, err
	}
	return s.baseTop.host, os.NewFile(uintptr(fd), s.base.Name()).Close, nil
}

// BaseDisk returns the base as an EROFS image whose files are owner's. It is packed once for each base.
func (s *Snapshot) BaseDisk(ctx context.Context, c *cache.Cache, owner int) (*os.File, error) {
	folders, state := s.baseTop.folders(), sha256.New()
	var text []byte
	for _, folder := range folders {
		for _, e := range folder.entries {
			text = e.appendTo(append(append(text[:0], e.name...), 0))
			state.Write(text)
		}
	}
	return c.Beside(s.base, "disk", string(state.Sum(nil)), func(out *os.File) error {
		disk := erofs.Create(out, erofs.WithTempDir(filepath.Dir(out.Name())))
		meter := progress.Start(os.Stderr, "packing the project's folders", progress.Items, int64(len(folders)))
		defer meter.Stop()
		var err error
		for _, folder := range folders {
			meter.Add(1)
			for _, e := range folder.entries {
				if err == nil {
					err = errors.Join(context.Cause(ctx), s.pack(disk, "/"+folder.pathOf(e.name), e, owner))
				}
			}
		}
		return errors.Join(err, disk.Close())
	})
}

func (s *Snapshot) pack(disk *erofs.Writer, name string, e *entry, owner int) (err error) {
	switch e.Type() {
	case fs.ModeDir:
		err = disk.Mkdir(name, 0o755)
	case fs.ModeSymlink:
		var target string
		if target, err = os.Readlink(s.baseTop.host + name); err == nil {
			err = disk.Symlink(target, name)
		}
	default:
		err = packFile(disk, name, s.baseTop.host+name)
	}
	if err != nil {
		return err
	}
	return errors.Join(disk.Chmod(name, e.mode.Perm()), disk.Chown(name, owner, owner), disk.Chtimes(name, e.ModTime(), e.ModTime()))
}

func packFile(disk *erofs.Writer, name, from string) error {
	content, err := openAt(atWorkingDir, from, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := disk.Create(name)
	if err != nil {
		return err
	}
	_, err = file.ReadFrom(content)
	return errors.Join(err, file.Close())
}

// WriteLayer writes what differs from the base as a tar archive, each folder before what it holds.
// As in an overlay, a character device stands for what is gone.
func (s *Snapshot) WriteLayer(w io.Writer) error { return s.writeOver(w, s.baseTop) }

// WriteAll is WriteLayer for a guest that has no base.
func (s *Snapshot) WriteAll(w io.Writer) error { return s.writeOver(w, nil) }

func (s *Snapshot) writeOver(w io.Writer, base *entry) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	a := &archiver{files: s.FS, out: tar.NewWriter(buffered), buffer: make([]byte, 32<<10)}
	if err := a.addFolder(s.top, base); err != nil {
		return err
	}
	return errors.Join(a.out.Close(), buffered.Flush())
}

type archiver struct {
	files  fs.FS
	out    *tar.Writer
	buffer []byte
	// waiting are the folders that are only written if something in them is.
	waiting []*tar.Header
}

func header(kind byte, path string, e *entry) *tar.Header {
	// No other format keeps the fraction of a time.
	return &tar.Header{Typeflag: kind, Name: path, Mode: int64(e.mode.Perm()), ModTime: e.ModTime(), Format: tar.FormatPAX}
}

func (a *archiver) add(headers ...*tar.Header) error {
	for _, h := range append(a.waiting, headers...) {
		if err := a.out.WriteHeader(h); err != nil {
			return err
		}
	}
	a.waiting = nil
	return nil
}

// addFolder adds what differs from old, which may be nil or no folder.
func (a *archiver) addFolder(folder, old *entry) (err error) {
	if folder.path != "." {
		a.waiting = append(a.waiting, header(tar.TypeDir, folder.path, folder))
		if old == nil || old.mode != folder.mode || old.mtime != folder.mtime {
			err = a.add()
		}
	}
	for _, e := range folder.entries {
		switch {
		case err != nil:
			return err
		case e.IsDir():
			err = a.addFolder(e, old.child(e.name))
		case e.place == inLayer || old == nil:
			err = a.addFile(folder.pathOf(e.name), e)
		}
	}
	if old != nil {
		for _, e := range old.entries {
			if err == nil && folder.child(e.name) == nil {
				err = a.add(header(tar.TypeChar, folder.pathOf(e.name), e))
			}
		}
	}
	a.waiting = a.waiting[:max(0, len(a.waiting)-1)]
	return err
}

func (a *archiver) addFile(path string, e *entry) (err error) {
	if e.Type() == fs.ModeSymlink {
		link := header(tar.TypeSymlink, path, e)
		if link.Linkname, err = fs.ReadLink(a.files, path); err != nil {
			return err
		}
		return a.add(link)
	}
	content, err := a.files.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	file := header(tar.TypeReg, path, e)
	file.Size = e.size
	if err := a.add(file); err != nil {
		return err
	}
	_, err = io.CopyBuffer(a.out, io.LimitReader(content, e.size), a.buffer)
	return err
}
