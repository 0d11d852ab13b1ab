//go:build linux

package workspace

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/sandbox/change"
	"github.com/doorseal/doorseal/internal/sandbox/layer"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// isPrivate reports whether a sandbox may get another version of a file, or none. No such file is cached.
func isPrivate(path string) bool { return adapterFor("/"+path) != nil || maybeSecret(path) }

func maybeSecret(path string) bool {
	return IsSecret(path) && !text.MatchAny(publicPlaces, "/"+path)
}

// A withholder decides what a sandbox gets of the private files. The gate still sees them as they are.
type withholder struct {
	dir    string
	copyIn change.Patterns

	mu       sync.Mutex
	repo     *git.Repo
	worktree bool
	forGate  map[string]*layer.Node
	secrets  []string
}

// admit puts a private file in the layer as the sandbox may have it, or leaves it out.
func (w *withholder) admit(ctx context.Context, r *reader, path string, e *entry) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.repo == nil {
		w.repo = git.At(w.dir)
	}
	adapt := adapterFor("/" + path)
	// What git tracks is in the history anyway, and its absence would be committed.
	if adapt == nil && (w.copyIn.Cover(path) || w.repo.InIndex(path)) {
		return r.load(ctx, e)
	}
	if err := w.withhold(ctx, r, path, e); err != nil {
		return err
	}
	if adapt != nil {
		e.keep(adapt(e.data))
		return nil
	}
	at, _ := slices.BinarySearch(w.secrets, path)
	e.place, w.secrets = leftOut, slices.Insert(w.secrets, at, path)
	return nil
}

// withhold reads a file for the gate.
func (w *withholder) withhold(ctx context.Context, r *reader, path string, e *entry) error {
	if e.size <= source.MaxFileSize { // the gate reads nothing larger
		if err := r.load(ctx, e); err != nil {
			return err
		}
	}
	if !w.worktree || !strings.HasPrefix(path, ".git/") { // for the gate, .git stays a file
		content := e.data
		open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
		w.forGate[path] = &layer.Node{Mode: e.mode, Size: e.size, Open: open}
	}
	return nil
}

// graftWorktree gives a linked worktree a git folder of its own, made of the two that it has on the host.
func (w *withholder) graftWorktree(ctx context.Context, top *entry) error {
	link := top.child(".git")
	if link == nil || !link.mode.IsRegular() {
		return nil
	}
	repo := git.Own(w.dir)
	if repo == nil {
		return nil
	}
	var r reader
	defer r.close()
	if err := w.withhold(ctx, &r, ".git", link); err != nil {
		return err
	}
	w.worktree = true
	own, common := repo.Folders()
	var entries []*entry
	for _, part := range [][2]string{{own, "HEAD index sharedindex.*"}, {common, "objects refs packed-refs shallow config info hooks"}} {
		folder, err := survey(ctx, part[0], ".git", func(name string) bool { return text.MatchAny(part[1], name) })
		if err != nil {
			return err
		}
		entries = append(entries, folder.entries...)
		*link = entry{name: ".git", path: ".git", stamp: folder.stamp}
	}
	link.entries = slices.SortedFunc(slices.Values(entries), func(a, b *entry) int { return strings.Compare(a.name, b.name) })
	return nil
}
