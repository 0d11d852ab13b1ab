package held

import (
	"cmp"
	"embed"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/workspace/change"
)

// A loss is a deletion or truncation, which may be one half of a move whose other half did not come back.
type loss struct {
	// inGit is set if HEAD holds what goes, and committed if a commit made inside has the change.
	inGit, committed bool
}

// findLosses returns the changes that take content from the host.
func (p *planner) findLosses() map[*Change]loss {
	losses := map[*Change]loss{}
	var head, tip fs.FS
	for _, c := range p.Changes {
		if p.Undo || !p.loses(c) {
			continue
		}
		if head == nil {
			head, tip = headOf(string(p.Dir)), p.tip()
		}
		name := string(c.Path)
		inGit := stateOf(head, name).sameContent(c.Before)
		losses[c] = loss{inGit, inGit && tip != nil && stateOf(tip, name).sameContent(c.After)}
	}
	return losses
}

func (p *planner) loses(c *Change) bool {
	switch {
	case !c.takesContent(), !c.comesBack():
		return false
	case c.Before.Kind != c.After.Kind:
		return true
	case c.Before.Kind == change.Link:
		return false
	}
	old, err := p.host.Open(string(c.Path))
	if err != nil {
		return false // which is a conflict
	}
	defer old.Close()
	if p.Full { // a write that finds no room stops at the end of a page
		const page = 4096
		info, err := old.Stat()
		return err != nil || c.Size < info.Size() || c.Size%page == 0
	}
	start, _ := digest(io.LimitReader(old, c.Size))
	return start == c.After.SHA256
}

// headOf returns the files of the commit that is checked out, which may be none.
func headOf(dir string) fs.FS {
	if repo := git.Find(dir); repo != nil {
		if tree, err := repo.TreeAt("HEAD"); err == nil {
			return tree.Project
		}
	}
	return embed.FS{} // which is empty
}

// tip returns the files of the sandbox's last commit on the current branch, or nil.
func (p *planner) tip() fs.FS {
	repo := git.Own(string(p.Dir))
	if repo == nil {
		return nil
	}
	branch := repo.Branch()
	for _, r := range p.Refs {
		if r.Name != branch || r.gather(string(p.Dir), p.object) != nil {
			continue
		}
		if tree, err := r.repo.TreeAt(r.After); err == nil {
			return tree.Project
		}
	}
	return nil
}

// holdLosses holds each loss that may belong with something that is not applied. It reports whether it held any.
func (p *planner) holdLosses() (held bool) {
	if len(p.losses) == 0 {
		return false
	}
	m := p.findMissing()
	for c, l := range p.losses {
		to := m.waiting[c.Before.SHA256]
		switch {
		case !c.ready(), m.arrives[c.Before.SHA256]:
		case to != nil && len(p.Only) == 0: // no approval parts the two
			c.Verdict, held = Verdict{Review, "it was moved to " + string(to.Path) + ", which is not applied"}, true
		default:
			if why := m.reasonFor(c, l); why != "" && p.Approved {
				c.Why = why
			} else if why != "" {
				c.Verdict, held = Verdict{Review, why}, true
			}
		}
	}
	return held
}

// missing is what of a run's result will not be in the project.
type missing struct {
	// arrives and waiting tell by its digest which content is applied, and which is not.
	arrives map[string]bool
	waiting map[string]*Change
	// any is a reason to hold every loss.
	any string
	// These are ignored files: by their last name, one that a person may have made, and one in a build's folder.
	named          map[string]*Change
	written, built *Change
}

func (p *planner) findMissing() missing {
	m := missing{arrives: map[string]bool{}, waiting: map[string]*Change{}, named: map[string]*Change{}}
	for _, r := range p.Refs {
		if r.Status == Refused {
			m.any = "it may belong with " + r.Name + ", which did not come back"
		}
	}
	for _, c := range p.Changes {
		switch sum := c.After.SHA256; {
		case c.Status == Refused && c.After.Kind != change.Special:
			m.any = "it may belong with " + string(c.Path) + ", which is refused"
			fallthrough
		case !c.ready() && c.Status != Applied:
			if c.Size > 0 {
				m.waiting[sum] = c
			}
		case sum != "":
			m.arrives[sum] = true
		}
	}
	for _, c := range p.Ignored {
		switch name := string(c.Path); {
		case change.Cached(name), c.Size == 0 && (c.After.comesBack() || c.After.Kind == change.Special):
		case change.Generated(name) && c.After.comesBack(), c.After.Executable && path.Ext(name) == "": // a compiled program
			m.named[path.Base(name)], m.built = c, c
		default:
			m.named[path.Base(name)], m.written = c, c
		}
	}
	if p.Full {
		m.any = "the sandbox ran out of room, so a write may have failed"
	}
	return m
}

// reasonFor says why a loss may belong with what is missing, if so. Ordinary work both deletes files and writes
// ignored ones, so a build's output holds only what git cannot give back, and a commit speaks for itself.
func (m missing) reasonFor(c *Change, l loss) string {
	name := path.Base(string(c.Path))
	to := cmp.Or(m.named[name], m.named[name+".log"], m.named[strings.TrimSuffix(name, path.Ext(name))+".log"])
	switch {
	case m.any != "":
		return m.any
	case l.committed:
		return ""
	case to != nil:
	case m.written != nil:
		to = m.written
	case m.built != nil && !l.inGit:
		to = m.built
	default:
		return ""
	}
	return "it may have been moved to " + string(to.Path) + ", which git ignores"
}
