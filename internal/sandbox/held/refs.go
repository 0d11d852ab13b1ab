package held

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/sandbox/change"
	"github.com/doorseal/doorseal/internal/sandbox/layer"
	"github.com/doorseal/doorseal/internal/source"
)

const (
	objectFolder = "objects/"
	// Objects are held in memory while they are checked.
	maxObjectBytes, maxObjects = 512 << 20, 100_000
)

// A Ref is a branch, a tag or the stash, which moved in the sandbox.
type Ref struct {
	change.Ref
	Verdict

	repo     *git.Repo
	incoming *git.Incoming
	// aside says why the ref goes under refs/doorseal, if it is the current branch.
	aside string
}

// addRefs stores the verified objects that the host lacks.
func (w *Work) addRefs(ctx context.Context, out *zip.Writer, guest Guest, refs []change.Ref) error {
	fetched, room := map[string][]byte{}, int64(maxObjectBytes)
	var broken error
	fetch := func(name string) ([]byte, error) {
		if raw, ok := fetched[name]; ok {
			return raw, nil
		}
		download := guest.Object(ctx, name)
		defer download.Close()
		raw, err := io.ReadAll(io.LimitReader(download, min(room, source.MaxFileSize)+1))
		if room -= int64(len(raw)); err != nil || room < 0 || len(fetched) >= maxObjects || len(raw) > source.MaxFileSize {
			return nil, cmp.Or(err, errors.New("its objects are over the size limit"))
		}
		file, err := out.CreateHeader(&zip.FileHeader{Name: objectFolder + name})
		if err == nil {
			_, err = file.Write(raw)
		}
		fetched[name], broken = raw, cmp.Or(broken, err)
		return raw, err
	}
	for _, moved := range refs {
		ref := &Ref{Ref: moved}
		if err := ref.gather(string(w.Dir), fetch); err != nil {
			ref.Verdict = Verdict{Refused, err.Error()}
		}
		ref.repo, ref.incoming, w.Refs = nil, nil, append(w.Refs, ref)
	}
	return cmp.Or(broken, context.Cause(ctx))
}

func (r *Ref) gather(dir string, fetch func(string) ([]byte, error)) (err error) {
	known := strings.HasPrefix(r.Name, "refs/heads/") || strings.HasPrefix(r.Name, "refs/tags/") || r.Name == "refs/stash" || r.Name == "HEAD"
	if !known || !git.ValidRef(r.Name) {
		return errors.New("it is no name for a branch or a tag")
	}
	if r.repo = git.Own(dir); r.repo == nil {
		return errors.New("the project is not the top of a git repository on the host")
	}
	r.incoming, err = r.repo.Gather(r.After, fetch)
	return err
}

func (p *planner) planRefs(ctx context.Context, gate Gate) {
	judged := map[git.Commit]Verdict{}
	for _, r := range p.Refs {
		if r.Status != Refused {
			r.Verdict = p.planRef(ctx, gate, r, judged)
		}
	}
}

func (p *planner) planRef(ctx context.Context, gate Gate, r *Ref, judged map[git.Commit]Verdict) Verdict {
	if len(p.Only) > 0 {
		return Verdict{Review, "it was not chosen"}
	}
	if err := r.gather(string(p.Dir), func(name string) ([]byte, error) { return fs.ReadFile(p.archive, objectFolder+name) }); err != nil {
		return Verdict{Conflict, err.Error()}
	}
	steps, verdict := r.incoming.Commits, Verdict{Status: Ready}
	switch r.aside = ""; {
	case r.Name != r.repo.Branch():
	case r.repo.Head() == r.After: // as after an apply that was cut short
		return Verdict{Status: Applied}
	case r.repo.Head() != r.Before:
		r.aside = "the branch has moved on the host"
	case r.incoming.Tip != r.After || r.Before != "" && !r.repo.Reaches([]string{r.After}, r.Before):
		r.aside = "it is no fast-forward"
	default:
		// The host may have had some of the commits already, so the whole step is judged too.
		whole := git.Commit{ID: r.After, Parent: r.Before}
		touched, _ := r.repo.Diff(r.Before, r.After) // judging the step reports a failure
		steps, judged[whole] = append(steps, whole), p.judgeCommit(ctx, gate, r.repo, whole)
		if status := judged[whole].Status; status == Ready || status == Review {
			if found := p.judgeCheckout(ctx, gate, r, touched); found.Status != Ready {
				judged[whole] = found
			}
		}
		for _, d := range touched {
			if c := p.byPath[d.Name]; c != nil && c.Status == Review {
				verdict = Verdict{Review, "it commits " + d.Name + ", which is held"}
			} else if c != nil && !c.ready() && c.Status != Applied {
				r.aside = "it commits " + d.Name + ", which was not applied"
			}
		}
	}
	for _, step := range steps {
		if _, known := judged[step]; !known {
			judged[step] = p.judgeCommit(ctx, gate, r.repo, step)
		}
		found := judged[step]
		found.Why = fmt.Sprintf("commit %.10s: %s", step.ID, found.Why)
		switch {
		case found.Status == Ready:
		case found.Status == Refused, !p.Approved:
			return found
		case found.Status == Blocked: // under refs/doorseal nothing runs it, and it can be mended
			r.aside, verdict.Why = found.Why, found.Why
		default:
			verdict.Why = cmp.Or(verdict.Why, found.Why)
		}
	}
	return verdict
}

// judgeCommit holds a commit to the rules for files, since a checkout makes files of it.
func (p *planner) judgeCommit(ctx context.Context, gate Gate, repo *git.Repo, commit git.Commit) Verdict {
	differences, err := repo.Diff(commit.Parent, commit.ID)
	if err != nil {
		return Verdict{Refused, err.Error()}
	}
	before, errBefore := repo.Tree(git.Snapshot{})
	if commit.Parent != "" {
		before, errBefore = repo.TreeAt(commit.Parent)
	}
	after, err := repo.TreeAt(commit.ID)
	if err := cmp.Or(errBefore, err); err != nil {
		return Verdict{Refused, err.Error()}
	}
	verdict := Verdict{Status: Ready}
	for _, d := range differences {
		if why := refusal(d.Name); why != "" {
			return Verdict{Refused, d.Name + ": " + why}
		}
		why := p.reservation(d.Name, false, repo)
		if d.IsSubmodule() {
			why = "it is a submodule, which the gate does not read"
		} else if d.IsLink() {
			target, _ := fs.ReadLink(after.Project, d.Name) // Gather has seen that it is there
			why = cmp.Or(linkRefusal(after, d.Name, target), why)
		}
		if why != "" {
			verdict = Verdict{Review, d.Name + ": " + why}
		}
	}
	return verdictOf(ctx, gate, before, after, verdict)
}

// judgeCheckout puts the committed files in the folder, as "git restore" would. A commit alone
// does not show what git's config or a personal hook runs of them.
func (p *planner) judgeCheckout(ctx context.Context, gate Gate, r *Ref, touched []git.Difference) Verdict {
	committed, errCommit := r.repo.TreeAt(r.After)
	before, err := source.Open(string(p.Dir))
	if err := cmp.Or(errCommit, err); err != nil {
		return Verdict{Blocked, "the gate could not run: " + err.Error()}
	}
	before.Project = p.view()
	nodes := map[string]*layer.Node{}
	for _, d := range touched {
		info, err := fs.Lstat(committed.Project, d.Name)
		if err != nil {
			nodes[d.Name] = nil
			continue
		}
		node := &layer.Node{Mode: info.Mode(), Size: info.Size(), Open: func() (io.ReadCloser, error) { return committed.Project.Open(d.Name) }}
		if d.IsLink() {
			node.Target, _ = fs.ReadLink(committed.Project, d.Name) // Gather has seen that it is there
		}
		nodes[d.Name] = node
		for dir := path.Dir(d.Name); !isFolder(before.Project, dir); dir = path.Dir(dir) {
			nodes[dir] = &layer.Node{Mode: fs.ModeDir | 0o755}
		}
	}
	after := &source.Tree{Project: layer.Over(before.Project, nodes), Dir: before.Dir, Home: before.Home}
	return verdictOf(ctx, gate, before, after, Verdict{Status: Ready})
}

func verdictOf(ctx context.Context, gate Gate, before, after *source.Tree, otherwise Verdict) Verdict {
	switch objections, err := gate(ctx, before, after); {
	case err != nil:
		return Verdict{Blocked, "the gate could not run: " + err.Error()}
	case len(objections) > 0 && objections[0].Blocks:
		return Verdict{Blocked, objections[0].Why}
	case len(objections) > 0:
		return Verdict{Review, objections[0].Why}
	}
	return otherwise
}

// applyRefs fast-forwards the current branch, and puts what it cannot under refs/doorseal.
func (w *Work) applyRefs() {
	for _, r := range w.Refs {
		if r.Status != Ready {
			continue
		}
		err := r.incoming.Keep()
		if err == nil && r.aside == "" && r.Name == r.repo.Branch() {
			notAdvanced := r.repo.Advance(r.Name, r.Before, r.After)
			if notAdvanced == nil {
				r.Verdict = Verdict{Applied, fmt.Sprintf("fast-forward to %.10s", r.After)}
				continue
			}
			if r.aside = notAdvanced.Error(); errors.Is(notAdvanced, syscall.ENOSPC) {
				err = notAdvanced // it stays held, to be tried again
			}
		}
		name := "refs/doorseal/" + w.ID + "/" + strings.TrimPrefix(r.Name, "refs/")
		if err == nil {
			err = r.repo.SetRef(name, r.After)
		}
		if r.Verdict = (Verdict{Applied, "it is now " + name}); err != nil {
			r.Verdict = Verdict{Conflict, err.Error()}
		} else if r.aside != "" {
			r.Why += " (" + r.aside + ")"
		}
	}
}
