package workspace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/sandbox/layer"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// copyOrWithhold copies a regular file, unless the sandbox gets another version of it, or none.
// The gate still sees it as it is. It returns [fs.SkipDir] where it has left nothing to finish.
func (c copier) copyOrWithhold(ctx context.Context, folder *os.Root, name, to string) error {
	asked := func() bool { return c.copyIn.Cover(to[1:]) }
	// What git tracks is in the history anyway, and its absence would be committed.
	secret := IsSecret(to) && !text.MatchAny("*/.git/* */node_modules/* */site-packages/*", to) && !asked() && !c.repo.InIndex(to[1:])
	worktree := to == "/.git" && git.Own(c.dir) != nil
	adapt := adapterFor(to)
	if !secret && !worktree && (adapt == nil || asked()) {
		return c.copyFile(ctx, folder, name, to)
	}
	content, err := c.withhold(folder, name, to[1:])
	switch {
	case err != nil:
		return err
	case secret:
		*c.secrets = append(*c.secrets, to[1:])
		return fs.SkipDir
	case worktree:
		own, common := c.repo.Folders()
		inner := c
		inner.withheld = map[string]*layer.Node{} // for the gate, .git stays a file
		if err := inner.copyWorktree(ctx, own, common); err != nil {
			return err
		}
		return fs.SkipDir
	}
	file, err := c.disk.Create(to)
	if err != nil {
		return err
	}
	_, err = file.Write(adapt(content))
	return errors.Join(err, file.Close())
}

func (c copier) withhold(folder *os.Root, name, as string) ([]byte, error) {
	file, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var content []byte
	if info.Size() <= source.MaxFileSize { // the gate reads nothing larger
		content, err = io.ReadAll(io.LimitReader(file, info.Size()))
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	c.withheld[as] = &layer.Node{Mode: info.Mode().Perm(), Size: info.Size(), Open: open}
	return content, err
}
