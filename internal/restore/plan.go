package restore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/attest"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/source"
)

// maxRounds bounds the planning, where each undoing may bring more to light.
const maxRounds = 16

type planner struct {
	*Plan
	hostileOnly bool
	changes     source.Changes
	// tree and After are of the round's start. Changed holds the files that the round has changed.
	tree    *source.Tree
	changed map[string]bool
	// payloads are the files that hostile entries reached.
	payloads map[string][]trouble
	// spared are the files of services.
	spared    map[string]bool
	originals map[string]*source.File
}

// NewPlan works out how to undo all drift, and all else that blocks.
func NewPlan(ctx context.Context, tree *source.Tree, options gate.Options) (*Plan, error) {
	return newPlan(ctx, tree, options, false)
}

func newPlan(ctx context.Context, tree *source.Tree, options gate.Options, hostileOnly bool) (*Plan, error) {
	p := &planner{
		Plan: &Plan{folder: cmp.Or(tree.Dir, tree.Home), Skipped: map[string]string{}}, hostileOnly: hostileOnly,
		changes: source.Changes{}, payloads: map[string][]trouble{}, spared: map[string]bool{}, originals: map[string]*source.File{},
	}
	for round := 0; round == 0 || len(p.changed) > 0; round++ {
		var err error
		p.tree, p.changed = tree.With(maps.Clone(p.changes)), map[string]bool{}
		if p.After, err = gate.Check(ctx, p.tree, options); err != nil {
			return nil, err
		}
		if round == 0 {
			p.Before, p.Monitors = p.After, monitors(p.After)
		}
		if round < maxRounds {
			p.undo()
		}
	}
	// A project's payload would have put its service in the home, if there is one.
	if home, err := source.OpenHome(os.Getenv); err == nil && !tree.WithHome && len(p.Steps) > 0 {
		result, err := gate.Check(ctx, home, options)
		if err != nil {
			return nil, err
		}
		p.Monitors = append(p.Monitors, monitors(result)...)
	}
	// A link goes before the files that take its folder's place.
	slices.SortFunc(p.Steps, func(a, b *Step) int { return strings.Compare(a.name, b.name) })
	return p.Plan, nil
}

// undo tries the remedies from the gentlest on, and stops at the first that changes something.
func (p *planner) undo() {
	all := troubles(p.After)
	for _, t := range all {
		if t.isService() && (t.drift != "" || p.After.Blocks(t.Finding)) {
			for _, name := range append(reached(t.about), t.Path) {
				p.spared[name] = true
			}
		}
	}
	byFile := map[string][]trouble{}
	for _, t := range all {
		if p.wanted(t) {
			byFile[t.Path] = append(byFile[t.Path], t)
			p.notePayloads(t)
		}
	}
	for _, remedy := range []func(string, []trouble){p.putSealBack, p.putFilesBack, p.takeOut, p.putEntriesBack} {
		for _, name := range slices.Sorted(maps.Keys(byFile)) {
			remedy(name, byFile[name])
		}
		if len(p.changed) > 0 {
			return
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.payloads)) {
		if _, _, err := p.tree.Resolve(name); err == nil && (p.sealOf(name) == nil || p.differs(name) && p.original(name) == nil) {
			p.quarantine(name, p.payloads[name])
		}
	}
}

func (p *planner) wanted(t trouble) bool {
	if p.hostileOnly {
		// What a hostile entry overwrote comes back with it.
		return t.hostile() || t.drift == "removed" && p.stepFor(t.Path) != nil
	}
	return p.After.Blocks(t.Finding) || t.drift != "" && t.Severity != fact.Low
}

// sealOf returns the seal that holds a file, or nil.
func (p *planner) sealOf(name string) *attest.Seal {
	for _, seal := range []*attest.Seal{p.After.Applied, p.After.Personal} {
		if seal != nil && seal.Lock.Files[name] != "" {
			return seal
		}
	}
	return nil
}

// differs reports whether a file is sealed, and is not as it was.
func (p *planner) differs(name string) bool {
	seal := p.sealOf(name)
	if seal == nil {
		return false
	}
	file, err := p.tree.Read(name)
	return err != nil || p.tree.Outside(file.Real) || fmt.Sprintf("%x", sha256.Sum256(file.Data)) != seal.Lock.Files[name]
}

// original returns the sealed content of a file that differs from it, or nil.
func (p *planner) original(name string) *source.File {
	if !p.differs(name) {
		return nil
	}
	if _, known := p.originals[name]; !known {
		if p.originals[name] = p.sealOf(name).Original(p.tree, name); p.originals[name] == nil {
			p.Skipped[name] = "neither a private copy nor git has it as it was sealed"
		}
	}
	return p.originals[name]
}

func (p *planner) stepFor(name string) *Step {
	if i := slices.IndexFunc(p.Steps, func(s *Step) bool { return s.Path == name }); i >= 0 {
		return p.Steps[i]
	}
	return nil
}

// firstLink returns the first link on the way to name, or "".
func (p *planner) firstLink(name string) (link string) {
	for ; name != source.Dir(name) && name != "~"; name = source.Dir(name) {
		if _, replaced := p.changes[p.tree.HostPath(name)]; replaced {
			link = ""
		} else if info, err := os.Lstat(p.tree.HostPath(name)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			link = name
		}
	}
	return link
}

// change plans to put a file, which may be nil, at a name. A link on the way is not
// followed, but goes to quarantine.
func (p *planner) change(action Action, name string, after *source.File, why []trouble) {
	host := p.tree.HostPath(name)
	below, inside := source.Below(p.folder, host)
	switch old, planned := p.changes[host]; {
	case p.changed[name], planned && old == after:
		return
	case slices.ContainsFunc(why, func(t trouble) bool { return p.spared[t.Path] }) || p.spared[name]:
		p.Skipped[name] = "it belongs to a service, which you have to disable first"
		return
	case !inside || source.InProject(name) != (p.tree.Project != nil):
		p.Skipped[name] = "it is outside " + p.folder
		return
	}
	link := p.firstLink(name)
	if link != "" && link != name {
		if p.change(Quarantine, link, nil, why); after == nil || p.stepFor(link) == nil {
			return
		}
	}
	step := p.stepFor(name)
	if step == nil {
		step = &Step{Path: name, name: filepath.ToSlash(below)}
		// Below a link that is to go, nothing will be there.
		if !slices.ContainsFunc(p.Steps, func(s *Step) bool { return strings.HasPrefix(step.name, s.name+"/") }) {
			var err error
			if step.before, err = contentAt(p.folder, step.name); err != nil {
				p.Skipped[name] = source.Cause(err).Error()
				return
			}
		}
		p.Steps = append(p.Steps, step)
	}
	step.Action, step.after, p.changes[host], p.changed[name] = action, after, after, true
	for _, t := range why {
		step.Findings = append(step.Findings, t.Finding)
	}
}

// putBack plans a whole file's return. It follows only the links that were there when the file was sealed.
func (p *planner) putBack(name string, why []trouble) bool {
	original := p.original(name)
	if original == nil {
		return false
	}
	resolved, _, _ := p.tree.Resolve(name)
	if resolved == original.Real || p.besideItsFolder(name) == original.Real {
		name = original.Real
	}
	p.change(PutBack, name, original, why)
	return true
}

// besideItsFolder resolves the links in all but the last part of a name.
func (p *planner) besideItsFolder(name string) string {
	dir, _, _ := p.tree.Resolve(source.Dir(name))
	return p.tree.Join(dir, "./"+filepath.Base(name))
}

// quarantine plans to take a whole file away. In the home, a folder may be a dotfile manager's link, which stays.
func (p *planner) quarantine(name string, why []trouble) {
	if source.InHome(name) && !p.spared[name] {
		name = p.besideItsFolder(name)
	}
	p.change(Quarantine, name, nil, why)
}
