// Package workspace copies a project into a disk image. The gate reads that image and the guest
// mounts it, so what is launched is what was checked, whatever happens to the folder meanwhile.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/erofs/go-erofs"

	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/sandbox/change"
	"github.com/doorseal/doorseal/internal/sandbox/layer"
)

// A Snapshot is a project as it was at one time.
type Snapshot struct {
	// Dir is the project's folder, on the host and in the sandbox alike.
	Dir string
	// FS reads the snapshot, and reports links as an [fs.ReadLinkFS] does.
	FS fs.FS
	// Whole is FS with what the sandbox does not get, or gets in another form. It is for the gate.
	Whole fs.FS
	// Secrets name the files that were left out.
	Secrets []string
	// Disk is the snapshot as an EROFS image.
	Disk *os.File
}

// Options says how a snapshot is stored.
type Options struct {
	Disk    *os.File // an empty file, which the snapshot then owns
	TempDir string
	Owner   int // the user and group of every file
	// CopyIn names files that go in although they may hold credentials.
	CopyIn change.Patterns
}

// Take copies the folders, regular files and links in dir. It follows no link, so nothing from
// outside gets in, and it leaves out sockets, FIFOs, devices and files that hold credentials.
func Take(ctx context.Context, dir string, options Options) (*Snapshot, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	c := copier{disk: erofs.Create(options.Disk, erofs.WithTempDir(options.TempDir)), owner: options.Owner}
	c.dir, c.repo, c.copyIn, c.withheld, c.secrets = dir, git.At(dir), options.CopyIn, map[string]*layer.Node{}, new([]string)
	// Closing a file is what interrupts a long copy.
	defer context.AfterFunc(ctx, func() { _ = options.Disk.Close() })()
	if err = c.copyFolder(ctx, root, "/"); err != nil {
		_ = options.Disk.Close()
	}
	if err := cmp.Or(err, c.disk.Close(), ctx.Err()); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	fsys, err := erofs.Open(options.Disk)
	if err != nil {
		return nil, err
	}
	return &Snapshot{Dir: dir, FS: fsys, Whole: layer.Over(fsys, c.withheld), Secrets: *c.secrets, Disk: options.Disk}, nil
}

// Close releases the image.
func (s *Snapshot) Close() error { return s.Disk.Close() }

type copier struct {
	disk  *erofs.Writer
	owner int

	dir      string
	repo     *git.Repo
	copyIn   change.Patterns
	withheld map[string]*layer.Node
	secrets  *[]string
}

// A copyError names the file in the project that could not be copied.
type copyError struct {
	name string
	err  error
}

func (e *copyError) Error() string { return fmt.Sprintf("copying %q: %v", e.name[1:], e.err) }
func (e *copyError) Unwrap() error { return e.err }

func (c copier) copyFolder(ctx context.Context, folder *os.Root, to string) error {
	listing, err := folder.Open(".")
	if err != nil {
		return err
	}
	names, err := listing.Readdirnames(0)
	if err := errors.Join(err, listing.Close()); err != nil {
		return err
	}
	for _, name := range names {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := c.copyEntry(ctx, folder, name, path.Join(to, name))
		// A file that was deleted since the listing is simply not in the snapshot.
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if _, named := errors.AsType[*copyError](err); named {
			return err
		}
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		return &copyError{path.Join(to, name), err}
	}
	return nil
}

func (c copier) copyEntry(ctx context.Context, folder *os.Root, name, to string) error {
	info, err := folder.Lstat(name)
	if err != nil {
		return err
	}
	switch info.Mode().Type() {
	case 0:
		if err = c.copyOrWithhold(ctx, folder, name, to); errors.Is(err, fs.SkipDir) {
			return nil
		}
	case fs.ModeDir:
		err = c.copySubfolder(ctx, folder, name, to)
	case fs.ModeSymlink:
		var target string
		if target, err = folder.Readlink(name); err == nil {
			err = c.disk.Symlink(target, to)
		}
	default:
		return nil
	}
	if err != nil {
		return err
	}
	// Build tools compare times, so they are kept. Setuid bits are not.
	return errors.Join(
		c.disk.Chmod(to, info.Mode().Perm()),
		c.disk.Chown(to, c.owner, c.owner),
		c.disk.Chtimes(to, info.ModTime(), info.ModTime()))
}

func (c copier) copySubfolder(ctx context.Context, parent *os.Root, name, to string) error {
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := c.disk.Mkdir(to, 0o755); err != nil {
		return err
	}
	return c.copyFolder(ctx, folder, to)
}

func (c copier) copyFile(ctx context.Context, folder *os.Root, name, to string) error {
	// It may have become a FIFO since it was listed.
	from, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	defer context.AfterFunc(ctx, func() { _ = from.Close() })()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	file, err := c.disk.Create(to)
	if err != nil {
		return err
	}
	_, err = file.ReadFrom(io.LimitReader(from, info.Size())) // a log may grow for ever
	return errors.Join(err, file.Close())
}
