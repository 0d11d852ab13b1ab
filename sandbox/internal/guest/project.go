//go:build linux

package guest

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/wire"
	"github.com/doorseal/doorseal/internal/workspace/change"
)

// SnapshotDir is where a guest finds the snapshot's base. It mounts the whole snapshot over it,
// read-only, so no command sees a file that the project has ceased to hold.
const SnapshotDir = "/.snapshot"

// mountProject shows the base under the snapshot's layer, and under another that takes what is
// written. Both are kept in store, a folder in memory that no path will lead to.
func (r *runner) mountProject(request wire.Setup, layer io.Reader, store *os.File, options string) error {
	project, in := string(request.Workspace), fmt.Sprint("/proc/self/fd/", store.Fd())
	for _, name := range []string{"/layer", "/upper", "/work"} {
		if err := errors.Join(os.Mkdir(in+name, 0o755), os.Chown(in+name, r.owner, r.owner)); err != nil {
			return err
		}
	}
	if err := unpack(layer, in+"/layer", r.owner); err != nil {
		return err
	}
	lower := fmt.Sprintf("lowerdir=%s/layer:%s%s", in, SnapshotDir, options)
	err := mountAll(
		mount{"overlay", project, plain, fmt.Sprintf("%s,upperdir=%s/upper,workdir=%[2]s/work", lower, in)},
		mount{"overlay", SnapshotDir, plain | unix.MS_RDONLY, lower})
	if err != nil {
		return errNoOverlay(err)
	}
	for _, name := range request.ReadOnly {
		if err := unix.Mount(SnapshotDir+"/"+name, project+"/"+name, "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("making %s read-only: %w", name, err)
		}
	}
	r.reporter.store, r.reporter.overlay = store, &change.Overlay{Dir: project, Lower: SnapshotDir, Upper: in + "/upper"}
	return nil
}

func errNoOverlay(why error) error { return fmt.Errorf("%w: %w", wire.ErrNoOverlay, why) }

// unpack fills a folder from the host's archive.
func unpack(layer io.Reader, to string, owner int) error {
	archive, buffer := tar.NewReader(layer), make([]byte, 64<<10)
	var folders []*tar.Header // what is put in a folder changes its time
	for {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // which a backslash is taken for
			return fmt.Errorf("copying the project: %w", err)
		}
		path := to + "/" + h.Name
		switch h.Typeflag {
		case tar.TypeDir:
			err, folders = os.MkdirAll(path, 0o700), append(folders, h)
		case tar.TypeChar:
			err = unix.Mknod(path, unix.S_IFCHR, 0)
		case tar.TypeSymlink:
			err = errors.Join(os.Symlink(h.Linkname, path), finish(path, h, owner))
		default:
			if err = unpackFile(archive, path, buffer); err == nil {
				err = finish(path, h, owner)
			}
		}
		// A file that is there has been mounted by the runtime, read-only.
		if err != nil && !errors.Is(err, os.ErrExist) {
			return fmt.Errorf("copying the project: %w", err)
		}
	}
	for _, h := range slices.Backward(folders) {
		if err := finish(to+"/"+h.Name, h, owner); err != nil {
			return fmt.Errorf("copying the project: %w", err)
		}
	}
	return nil
}

func unpackFile(content io.Reader, path string, buffer []byte) error {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return &os.PathError{Op: "create", Path: path, Err: err}
	}
	file := os.NewFile(uintptr(fd), path)
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, buffer)
	return errors.Join(err, file.Close())
}

func finish(path string, h *tar.Header, owner int) (err error) {
	if owner != os.Geteuid() {
		err = os.Lchown(path, owner, owner)
	}
	if h.Typeflag != tar.TypeSymlink {
		err = errors.Join(err, os.Chmod(path, h.FileInfo().Mode()))
	}
	at := unix.NsecToTimespec(h.ModTime.UnixNano())
	return errors.Join(err, unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW))
}
