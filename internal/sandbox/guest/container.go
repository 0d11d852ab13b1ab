//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path"

	"github.com/erofs/go-erofs"
	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/sandbox/wire"
)

// serveContainer is the init under bubblewrap and gVisor. When it returns, the kernel ends the rest.
func serveContainer() error {
	// Under bubblewrap, commands run as the guest's own user. They may neither trace it nor end it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT)
	unix.Umask(0o022)
	r := newRunner(setupContainer)
	if r.gvisor = underGVisor(); !r.gvisor {
		if err := closeKernelDoors(); err != nil {
			return err
		}
	}
	return wire.Serve(os.Stdin, r.handle)
}

// underGVisor tells a container's two runtimes apart: only gVisor's init is root.
func underGVisor() bool { return os.Getuid() == 0 }

// setupContainer fills the workspace, as a container may not mount the snapshot.
func setupContainer(request wire.Setup) error {
	defer os.Stdout.Close() // no command ever sees the host's file
	if request.MemoryMiB > 0 {
		go watchMemory(int64(request.MemoryMiB) << 20)
	}
	snapshot, err := erofs.Open(os.Stdout)
	if err != nil {
		return err
	}
	for _, dir := range []string{Home, string(request.Workspace)} {
		if err := errors.Join(os.Chown(dir, UID, UID), os.Chmod(dir, 0o755)); err != nil {
			return err
		}
	}
	if err := unpack(snapshot, ".", string(request.Workspace)); err != nil {
		return fmt.Errorf("copying the project: %w", err)
	}
	return nil
}

// unpack copies what a folder of the snapshot holds.
func unpack(snapshot fs.FS, from, to string) error {
	entries, err := fs.ReadDir(snapshot, from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := unpackEntry(snapshot, entry, path.Join(from, entry.Name()), path.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func unpackEntry(snapshot fs.FS, entry fs.DirEntry, from, to string) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target, err := fs.ReadLink(snapshot, from)
		if err != nil {
			return err
		}
		return errors.Join(os.Symlink(target, to), os.Lchown(to, UID, UID))
	case fs.ModeDir:
		if err = os.Mkdir(to, 0o700); err == nil || errors.Is(err, fs.ErrExist) {
			err = unpack(snapshot, from, to)
		}
	default:
		if err = unpackFile(snapshot, from, to); errors.Is(err, fs.ErrExist) {
			return nil // the runtime has mounted it, read-only
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Chown(to, UID, UID), os.Chmod(to, info.Mode().Perm()), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func unpackFile(snapshot fs.FS, from, to string) error {
	content, err := snapshot.Open(from)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
