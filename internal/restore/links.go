package restore

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/seal"
	"github.com/doorseal/doorseal/scanner/source"
)

// A lostLink led to a sealed file that had to be put back.
type lostLink struct {
	*source.File
	why []trouble
}

func isLink(file *source.File) bool { return file != nil && file.Mode&fs.ModeSymlink != 0 }

// throughSealedLink returns where a file's sealed link leads its name, even if nothing is there. If that link is gone,
// the file is first put back under its own name, and the link is noted for [planner.putLinksBack].
func (p *planner) throughSealedLink(name string, why []trouble) string {
	link := p.originals[name].link
	if link == nil {
		return name
	}
	if now := p.tree.FirstLink(name); now == nil || now.Real != link.Real || !bytes.Equal(now.Data, link.Data) {
		p.lostLinks[link.Real] = lostLink{link, append(p.lostLinks[link.Real].why, why...)}
		return name
	}
	return p.tree.Join(source.Dir(link.Real), filepath.ToSlash(string(link.Data))+strings.TrimPrefix(name, link.Real))
}

// putLinksBack brings back each lost link in whose place there is nothing but sealed content.
// The next round judges what it leads to.
func (p *planner) putLinksBack() {
	for name, link := range p.lostLinks {
		files := p.filesAt(name)
		if slices.ContainsFunc(files, func(file string) bool { return p.sealOf(file) == nil || p.differs(file) }) {
			continue
		}
		for _, file := range files {
			if file != name {
				p.change(Quarantine, file, nil, link.why)
			}
		}
		p.change(PutBack, name, link.File, link.why)
	}
	clear(p.lostLinks)
}

// filesAt returns all that is no folder, at or below a name.
func (p *planner) filesAt(name string) (files []string) {
	entries, err := p.tree.ReadDir(name)
	if err != nil || p.tree.FirstLink(name) != nil {
		return []string{name}
	}
	for _, entry := range entries {
		files = append(files, p.filesAt(name+"/"+entry.Name())...)
	}
	return files
}

// firstLink returns the first link that the plan leaves on the way to name, or "".
func (p *planner) firstLink(name string) string {
	if link := p.tree.With(p.changes).FirstLink(name); link != nil {
		return link.Real
	}
	return ""
}

// leadsHome reports whether a name's links, if it has any, are the user's own, so that the file behind them may be changed.
// Where there is a seal, those are the ones that were there for it, or that git tracks.
func (p *planner) leadsHome(name, resolved string) bool {
	if _, inside := fspath.Below(p.folder, p.tree.HostPath(resolved)); !inside {
		return name == resolved
	}
	if original := p.original(name); original != nil {
		return resolved == original.Real || resolved == name
	}
	link, applied := p.firstLink(name), p.After.Applied
	if link == "" || applied == nil || p.sealOf(name) != nil || p.repo != nil && p.repo.Tracked(link) {
		return true
	}
	for other := range applied.Lock.Files {
		if strings.HasPrefix(other, link+"/") {
			now, _, _ := p.tree.Resolve(other)
			if original, _ := seal.Original(applied, p.tree, other); original != nil && original.Real == now {
				return true
			}
		}
	}
	return false
}

// besideItsFolder resolves the links in all but the last part of a name.
func (p *planner) besideItsFolder(name string) string {
	dir, _, _ := p.tree.Resolve(source.Dir(name))
	return p.tree.Join(dir, "./"+filepath.Base(name))
}
