package held

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/vfs"
	"github.com/doorseal/doorseal/scanner/source"
)

const (
	lfsFolder   = objectFolder + git.LFSPrefix
	maxLFSBytes = 16 << 30
)

// An lfsFetcher stores the Git LFS objects that new commits point to.
type lfsFetcher struct {
	guest Guest
	out   *zip.Writer
	tried map[git.Pointer]error
	total int64
}

func (f *lfsFetcher) fetch(ctx context.Context, r *Ref) error {
	if f.tried == nil {
		f.tried = map[git.Pointer]error{}
	}
	for _, p := range r.incoming.Pointers() {
		if _, tried := f.tried[p]; !tried {
			f.tried[p] = f.store(ctx, p)
		}
		if err := f.tried[p]; err != nil {
			return err
		}
	}
	return nil
}

func (f *lfsFetcher) store(ctx context.Context, p git.Pointer) error {
	download := f.guest.Object(ctx, git.LFSPrefix+p.OID)
	defer download.Close()
	object := bufio.NewReader(download)
	if _, err := object.Peek(1); errors.Is(err, io.EOF) {
		return nil // as on the host, a pointer can be committed without its object
	}
	if p.Size > maxLFSBytes-f.total {
		return fmt.Errorf("its LFS objects are over the limit of %d GiB", maxLFSBytes>>30)
	}
	f.total += p.Size
	file, err := f.out.CreateHeader(&zip.FileHeader{Name: lfsFolder + p.OID})
	if err != nil {
		return err
	}
	return p.Copy(file, object)
}

// keepLFS must come before the commits are kept, since only new ones show their pointers.
func (w *Work) keepLFS(r *Ref) error {
	for _, p := range r.incoming.Pointers() {
		object, err := w.archive.Open(lfsFolder + p.OID)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := errors.Join(r.repo.KeepLFS(p, object), object.Close()); err != nil {
			return err
		}
	}
	return nil
}

func pointerAt(commit fs.FS, name string) (p git.Pointer, mode fs.FileMode, ok bool) {
	info, err := fs.Lstat(commit, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() >= git.MaxPointer {
		return p, 0, false
	}
	content, _ := fs.ReadFile(commit, name) // its size was just read from it
	p, ok = git.ParsePointer(content)
	return p, info.Mode(), ok
}

// judgeLFS shows the gate what a checkout makes of the pointers that a commit changes. The host's store comes
// first, as the archive also holds what failed its check. A missing object may arrive later, so it is unreadable.
func (w *Work) judgeLFS(ctx context.Context, gate Gate, repo *git.Repo, changed []git.Difference, commit *source.Tree, otherwise Verdict) Verdict {
	nodes := map[string]*vfs.Node{}
	for _, d := range changed {
		p, mode, ok := pointerAt(commit.Project, d.Name)
		if !ok {
			continue
		}
		open := func() (io.ReadCloser, error) {
			if object, err := repo.OpenLFS(p.OID); err == nil {
				return object, nil
			}
			if object, err := w.archive.Open(lfsFolder + p.OID); err == nil {
				return object, nil
			}
			return nil, errors.New("its LFS object is missing")
		}
		nodes[d.Name] = &vfs.Node{Mode: mode, Size: p.Size, Open: open}
	}
	if len(nodes) == 0 {
		return otherwise
	}
	return verdictOf(ctx, gate, commit, &source.Tree{Project: vfs.Overlay(commit.Project, nodes)}, otherwise)
}
