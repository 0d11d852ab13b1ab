package held

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/doorseal/doorseal/internal/sandbox/change"
)

// A Guest is a running sandbox. Nothing that it says is trusted.
type Guest interface {
	// Changes returns a report, which is empty if it would have the stamp known.
	Changes(ctx context.Context, known string) io.ReadCloser
	// Object returns a git object, as it is hashed.
	Object(ctx context.Context, name string) io.ReadCloser
}

var errSame = errors.New("nothing has changed since the last report")

// Receive stores all that differs from the snapshot, in place of what was stored before. If the
// report breaks off, the earlier one stays, or for want of one the part that arrived.
func (w *Work) Receive(ctx context.Context, guest Guest, snapshot fs.FS) error {
	report := guest.Changes(ctx, w.stamp)
	defer report.Close()
	next := &Work{Version: version, ID: w.ID, Dir: w.Dir, Program: w.Program, CopyOut: w.CopyOut, Time: time.Now().UTC()}
	var broken error
	err := next.store(func(out *zip.Writer) error {
		var end change.Entry
		end, broken = change.Read(report, func(e change.Entry, content io.Reader) error { return next.add(out, e, content, snapshot) })
		slices.SortFunc(next.Changes, func(a, b *Change) int { return cmp.Compare(a.Path, b.Path) })
		switch {
		case broken != nil && w.Empty():
			return nil
		case broken != nil:
			return broken
		case w.stamp != "" && end.Stamp == w.stamp:
			return errSame
		}
		next.stamp = end.Stamp
		return next.addRefs(ctx, out, guest, end.Refs)
	})
	if err == nil {
		w.Close()
		*w = *next
	} else if !errors.Is(err, errSame) {
		return err
	}
	return broken
}

func (w *Work) add(out *zip.Writer, e change.Entry, content io.Reader, snapshot fs.FS) error {
	if e.Kind == change.Ignored {
		w.Ignored = append(w.Ignored, string(e.Path))
		return nil
	}
	c := &Change{Path: e.Path, Before: State{Kind: change.Absent}, After: State{Kind: e.Kind, Target: e.Target}}
	if e.Kind == change.File {
		// Entries have numbers for names, so that the archive is safe to unpack with any tool.
		c.Content, c.Size, c.Mode = "files/"+strconv.Itoa(w.entries), e.Size, e.Mode.Perm()
		c.After.Executable, w.entries = e.Mode&0o100 != 0, w.entries+1
		file, err := out.CreateHeader(&zip.FileHeader{Name: c.Content})
		if err != nil {
			return err
		}
		arriving := &io.LimitedReader{R: content, N: e.Size}
		if c.After.SHA256, err = digest(io.TeeReader(arriving, file)); err != nil || arriving.N > 0 {
			return cmp.Or(err, fmt.Errorf("the content of %q is cut short", e.Path))
		}
	}
	if isPlain(string(e.Path)) {
		c.Before = stateOf(snapshot, string(e.Path))
	}
	if c.Before != c.After {
		w.Changes = append(w.Changes, c)
	}
	return nil
}

// Checkpoint receives the work again and again until ctx ends, so that little is lost if this
// process or the sandbox is killed. It waits longer where a report takes long.
func (w *Work) Checkpoint(ctx context.Context, guest Guest, snapshot fs.FS) {
	const least, slowdown = 2 * time.Second, 20
	for wait := least; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		start := time.Now()
		_ = w.Receive(ctx, guest, snapshot) // the last one, which counts, reports its failure
		wait = max(least, slowdown*time.Since(start))
	}
}
