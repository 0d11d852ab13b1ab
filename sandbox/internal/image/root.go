//go:build linux

package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/erofs/go-erofs"

	"github.com/doorseal/doorseal/internal/readset"
	"github.com/doorseal/doorseal/internal/state/cache"
	"github.com/doorseal/doorseal/internal/workspace/filter"
	"github.com/doorseal/doorseal/sandbox/internal/guest"
)

// utilities are in every root image, as far as the host has them.
const utilities = `/usr/bin/env sh bash git [ awk base64 basename cat chmod cksum cmp comm cp cut date dd df diff
	dirname du echo env expr false find fold grep egrep fgrep gzip gunzip head hostname id install join kill ln ls
	md5sum mkdir mkfifo mktemp mv nl nohup nproc od paste patch printenv printf ps pwd readlink realpath rm rmdir
	sed seq sha1sum sha256sum sha512sum sleep sort split stat stty sync tac tail tar tee test timeout touch tr true
	truncate tty uname uniq wc which whoami xargs yes`

// hostData is what programs read as they run, where distributions keep it. Of the certificate
// folders only the bundles are taken, since people put private keys beside them.
const hostData = `/etc/ld.so.cache /etc/localtime /usr/lib/locale/C.utf8
	/etc/ssl/certs/ca-certificates.crt /etc/ssl/cert.pem /etc/ssl/ca-bundle.pem /etc/pki/tls/certs/ca-bundle.crt
	/usr/lib/ssl/cert.pem`

// Root plans the default root image: a shell, core utilities, git, CA certificates, programs, and what
// git's filters need. It reads them only if one has changed since the last plan, or a folder that was searched.
func Root(c *cache.Cache, path []string, workspace string, filters []filter.Need, programs ...string) (*Tree, error) {
	t := NewTree(path, workspace)
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	inputs := slices.Concat([]string{self, workspace}, path, []string{""}, t.libraryDirs, []string{fmt.Sprint(filters)}, programs)
	t.entries, err = cache.Memo(c, "plan", inputs, func(reads *readset.Recorder) (map[string]entry, error) {
		t.reads = reads
		defer func() { t.reads = nil }()
		reads.At(self) // another version may plan otherwise
		err := t.addDefaults(programs)
		for _, need := range filters {
			t.addFilter(need)
		}
		return t.entries, err
	})
	return t, err
}

func (t *Tree) addDefaults(programs []string) error {
	for _, program := range append([]string{"/bin/sh"}, programs...) {
		if err := t.AddProgram(program); err != nil {
			return err
		}
	}
	for name := range strings.FieldsSeq(utilities) {
		_ = t.AddProgram(name) // the command may not need it, and the shell says so if it does
	}
	for path := range strings.FieldsSeq(hostData) {
		if _, err := t.stat(path); err != nil {
			continue
		}
		if _, err := t.AddHost(path); err != nil {
			return err
		}
	}
	t.addAccounts()
	return nil
}

// addAccounts adds the sandbox's user and host name.
func (t *Tree) addAccounts() {
	t.AddData("/etc/passwd", 0o644, fmt.Appendf(nil, "root:x:0:0::/root:/bin/sh\n%s:x:%d:%[2]d::%s:/bin/sh\n", guest.User, guest.UID, guest.Home))
	t.AddData("/etc/group", 0o644, fmt.Appendf(nil, "root:x:0:\n%s:x:%d:\n", guest.User, guest.UID))
	t.AddData("/etc/hosts", 0o644, fmt.Appendf(nil, "127.0.0.1 localhost %s\n::1 localhost\n", guest.Hostname))
	t.AddData("/etc/nsswitch.conf", 0o644, []byte("passwd: files\ngroup: files\nhosts: files\n"))
}

// Disk returns the tree as an EROFS image, from the cache if the same content was packed before.
func (t *Tree) Disk(ctx context.Context, c *cache.Cache) (*os.File, error) {
	inputs, err := t.contents(c)
	if err != nil {
		return nil, err
	}
	return c.Get("root", inputs, func(out *os.File) error {
		disk := erofs.Create(out, erofs.WithTempDir(filepath.Dir(out.Name())))
		err := t.each(ctx, func(path string, e entry, content io.Reader, _ int64) error {
			switch e.Mode.Type() {
			case fs.ModeDir:
				return disk.Mkdir(path, e.Mode)
			case fs.ModeSymlink:
				return disk.Symlink(string(e.Data), path)
			}
			file, err := disk.Create(path)
			if err != nil {
				return err
			}
			_, err = file.ReadFrom(content)
			if !e.Modified.IsZero() { // Python's compiled files are tied to their sources' times
				err = errors.Join(err, disk.Chtimes(path, e.Modified, e.Modified))
			}
			return errors.Join(err, file.Chmod(e.Mode), file.Close())
		})
		return errors.Join(err, disk.Close())
	})
}

// Folder returns the tree as a folder in the cache, which keeps it until it is closed. Its files are
// copies, so a later change to the host's does not reach a sandbox.
func (t *Tree) Folder(ctx context.Context, c *cache.Cache) (*os.File, error) {
	inputs, err := t.contents(c)
	if err != nil {
		return nil, err
	}
	return c.Folder("folder", inputs, func(dir string) error {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer root.Close()
		return t.each(ctx, func(path string, e entry, content io.Reader, _ int64) error {
			name := path[1:]
			switch e.Mode.Type() {
			case fs.ModeDir:
				return errors.Join(root.Mkdir(name, 0o700), root.Chmod(name, e.Mode.Perm()))
			case fs.ModeSymlink:
				return root.Symlink(string(e.Data), name)
			}
			file, err := root.Create(name)
			if err != nil {
				return err
			}
			_, err = file.ReadFrom(content)
			return errors.Join(err, file.Chmod(e.Mode), file.Close(), root.Chtimes(name, e.Modified, e.Modified))
		})
	})
}
