package restore

import (
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/attest/lock"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// putSealBack brings back the newest seal that verified here, where the project's own is gone or bad.
func (p *planner) putSealBack(_ string, all []trouble) {
	if all[0].about.Kind != fact.Seal || p.After.Applied == nil || p.After.Seal != nil {
		return
	}
	for name, content := range p.After.Applied.Files() {
		if file, err := p.tree.Read(name); err != nil || string(file.Data) != content {
			p.change(PutBack, name, &source.File{Data: []byte(content), Mode: 0o644}, all)
		}
	}
}

// putFilesBack brings back the sealed scripts that led to a finding, and the project's own config.
func (p *planner) putFilesBack(name string, all []trouble) {
	for _, t := range all {
		// The nearest to the act may be enough, and the others may hold someone's work.
		for _, script := range slices.Backward(culprits(t)) {
			if script != name && p.putBack(script, []trouble{t}) {
				break
			}
		}
	}
	// Unasked, or in a personal file, the rest of the file may be someone's work.
	if about := all[0].about; !p.hostileOnly && about.Kind != fact.Seal && (about.Scope == fact.Project || !isDocument(name)) {
		p.putBack(name, all)
	}
}

// takeOut cuts the entries that block from a file, or if it has no entries to tell apart, takes it whole.
func (p *planner) takeOut(name string, all []trouble) {
	if slices.ContainsFunc(all, func(t trouble) bool { return t.about.Has(fact.Stocked) }) {
		p.Skipped[name] = "remove the package with the tool that installs it"
	}
	all = slices.DeleteFunc(slices.Clone(all), func(t trouble) bool {
		// With no sealed content to put back, cutting a changed entry would only make a removed one.
		changedOnly := t.drift == "changed" && t.about.Scope == fact.Project
		return t.about.Has(fact.Stocked) || t.drift == "removed" || t.about.Kind == fact.Seal || t.about.Kind == fact.Script || changedOnly
	})
	if len(all) == 0 {
		return
	}
	file, err := p.tree.Read(name)
	var rest []byte
	if err == nil && !p.tree.Outside(file.Real) {
		rest = cut(name, file.Data, all)
	}
	original := p.original(name)
	switch {
	case original != nil && (rest == nil || sameMeaning(name, rest, original.Data)):
		p.putBack(name, all)
	case rest != nil && (p.sealOf(name) != nil || !isHollow(name, rest) || source.InHome(name)):
		if source.InHome(name) { // the entry is in the file that a dotfile manager's link leads to
			name = file.Real
		}
		p.change(Cut, name, &source.File{Data: rest, Mode: file.Mode}, all)
	case rest == nil && isIndispensable(name, all[0]):
		p.Skipped[name] = "the entry cannot be cut out safely, so edit it by hand"
	default:
		p.quarantine(name, all)
	}
}

// isIndispensable reports whether a file holds more than config that can be done without.
func isIndispensable(name string, t trouble) bool {
	inGit := text.Match("*/.git/*", "/"+name) && !text.Match("*/hooks/*", name)
	return inGit || t.drift == "" && (t.about.Has(fact.ShellStart) || source.InHome(name) && isDocument(name) && t.about.Kind != fact.Tool)
}

// putEntriesBack brings back the sealed entries that a file has lost, and takes
// away a new script that a sealed entry runs.
func (p *planner) putEntriesBack(name string, all []trouble) {
	if t := all[0]; t.drift == "added" && t.about.Kind == fact.Script && p.After.Blocks(t.Finding) {
		p.payloads[name] = append(p.payloads[name], t)
	}
	original := p.original(name)
	if original == nil || !slices.ContainsFunc(all, func(t trouble) bool { return t.drift == "removed" }) {
		return
	}
	file, err := p.tree.Read(name)
	if err != nil || !isDocument(name) || isHollow(name, file.Data) {
		p.putBack(name, all)
		return
	}
	sealed := gate.List(p.tree.With(source.Changes{p.tree.HostPath(file.Real): original}))
	var offsets []int
	for _, f := range sealed.Facts {
		if f.Path == name &&
			slices.ContainsFunc(p.sealOf(name).Lock.Entries, func(e lock.Entry) bool { return e.Path == name && e.Digest == f.Digest }) &&
			!slices.ContainsFunc(p.After.Facts, func(now fact.Fact) bool { return now.Path == name && now.Digest == f.Digest }) {
			offsets = append(offsets, f.Offset)
		}
	}
	switch whole := graft(file.Data, original.Data, offsets); {
	case whole == nil && all[0].about.Scope != fact.Project && p.stepFor(file.Real) == nil:
		p.Skipped[name] = "a sealed entry is gone, and the rest of the file is live state"
	case whole == nil && all[0].about.Scope == fact.Project, sameMeaning(name, whole, original.Data):
		p.putBack(name, all)
	case whole != nil && (file.Real == name || file.Real == original.Real):
		p.change(PutBack, file.Real, &source.File{Data: whole, Mode: file.Mode}, all)
	}
}

// notePayloads remembers the files that are to follow their entry into quarantine.
func (p *planner) notePayloads(t trouble) {
	repo := git.Find(p.tree.Dir)
	untracked := func(name string) bool { return p.tree.Dir != "" && repo != nil && !repo.Tracked(name) }
	inToolFolder := func(name string) bool { return strings.HasPrefix(name, ".") && strings.Contains(name, "/") }
	if t.drift == "added" && t.about.Kind == fact.Script && p.After.Blocks(t.Finding) && (untracked(t.Path) || repo == nil && inToolFolder(t.Path)) {
		p.payloads[t.Path] = append(p.payloads[t.Path], t)
	}
	if !t.hostile() || t.isService() || t.about.Kind == fact.Instruction {
		return
	}
	// On the way to the act there may be one of the project's own scripts.
	files := culprits(t)
	for i, name := range files {
		guilty := i == len(files)-1 || untracked(name) || inToolFolder(name)
		if guilty && name != t.Path && slices.Contains(reached(t.about), name) {
			p.payloads[name] = append(p.payloads[name], t)
		}
	}
}

// reached returns the files that a fact runs.
func reached(f *fact.Fact) (names []string) {
	for _, c := range f.Capabilities {
		if c.Name == flow.RunsFile && !c.Has(flow.Missing) {
			names = append(names, c.Target)
		}
	}
	return names
}

// culprits returns the files on the way from a finding's entry to its act.
func culprits(t trouble) (names []string) {
	if t.drift != "" {
		return nil
	}
	for _, step := range t.Chain {
		if end := strings.LastIndexByte(step, ':'); end > 0 && step != t.about.Trigger {
			names = append(names, step[:end])
		}
	}
	for _, c := range t.about.Capabilities {
		odd := c.Name == flow.Conceals || c.Name == flow.RunsFile && (c.Has(flow.Disguised) || c.Has(flow.HiddenInHome))
		if odd && c.Name == t.Act && path.Ext(c.Target) != "" {
			names = append(names, c.Target)
		}
	}
	return names
}
