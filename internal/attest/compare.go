package attest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/attest/drift"
	"github.com/doorseal/doorseal/internal/attest/lock"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/git"
)

// Content is what a scan found, with the personal things marked.
type Content struct {
	Facts []fact.Fact
	Files []fact.File
}

// Compare returns the facts about the seal: what is wrong with it, and how the
// content has drifted from it. Required makes it wrong to have none.
func (s *Status) Compare(content Content, required bool) []fact.Fact {
	facts, applied := slices.Clone(s.problems), s.Applied()
	if s.stored == nil && s.Own() == nil && len(facts) == 0 {
		switch name := s.absence(content); {
		case name == "deleted":
			facts = append(facts, s.sealFact(name, "this project was sealed, but its seal is gone"))
		case required:
			facts, applied = append(facts, s.sealFact("required", "there is no seal")), nil
		case name == "predates":
			facts, applied = append(facts, s.sealFact(name, "this commit is from before the project's first seal")), nil
		}
	}
	if applied != nil {
		facts = append(facts, s.drift(s.checkedOut(applied.Lock), content, false)...)
	}
	if s.Personal != nil {
		facts = append(facts, s.drift(s.Personal.Lock, content, true)...)
	}
	return facts
}

// absence says why a tree has no seal, or "" if it never had one.
func (s *Status) absence(content Content) string {
	if s.tree.Project == nil {
		return ""
	}
	repo, head := git.Find(s.memory.folder), ""
	if repo != nil && !s.record.Ended {
		head = repo.Head()
	}
	holds := func(commit string) bool { _, err := repo.File(commit, LockName); return err == nil }
	switch {
	case s.baseHasOne && !s.record.Ended, head != "" && holds(head):
		return "deleted"
	case s.record.Project == "":
		return ""
	// Dates can be forged, so "before" means that the commit was there when the seal was
	// first seen. And a seal that was never committed cannot have left with a checkout.
	case head != "" && slices.ContainsFunc(repo.Tips(), holds) && s.isClean(repo, head, content) && repo.Reaches(s.record.Tips, head):
		return "predates"
	}
	return "deleted"
}

// isClean reports whether every file that a lock would hold is as the commit has it.
func (s *Status) isClean(repo *git.Repo, commit string, content Content) bool {
	lf := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }
	return !slices.ContainsFunc(content.part(false).Files, func(f fact.File) bool {
		file, err := s.tree.Read(f.Path)
		if err != nil {
			return true
		}
		committed, err := repo.File(commit, file.Real)
		return err != nil || !bytes.Equal(lf(committed), lf(file.Data))
	})
}

// drift compares the project's part of the content, or the personal part, with its lock.
func (s *Status) drift(sealed *lock.Lock, content Content, personal bool) []fact.Fact {
	settled := make(map[string]bool, len(content.Files))
	for _, f := range content.Files {
		settled[f.Path] = f.Outside || f.Personal && !personal || sealed.Files[f.Path] == f.SHA256
	}
	found := drift.Find(sealed, s.lockable(content, personal).Facts, func(path string) bool { return settled[path] })
	for i := range found {
		if found[i].Set("command", s.sealCommand()); personal && found[i].Scope == fact.Project {
			found[i].Scope = fact.Personal
		}
	}
	return found
}

// lockable returns a part of the content with this machine's paths taken out.
func (s *Status) lockable(content Content, personal bool) Content {
	part := content.part(personal)
	for i := range part.Facts {
		for _, place := range [][2]string{{s.tree.Dir, "."}, {s.tree.Home, "~"}} {
			if f := &part.Facts[i]; len(place[0]) > 1 {
				f.Value = replacePath(f.Value, place[0], place[1])
			}
		}
	}
	return part
}

// replacePath leaves dir alone where it is only a piece of another path or of a URL,
// as "/src" is of "./src/a.js". A review must show the command that runs.
func replacePath(s, dir, with string) string {
	inName := func(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || strings.IndexByte("0123456789._-", c) >= 0 }
	pieces := strings.Split(s, dir)
	out := pieces[0]
	for _, rest := range pieces[1:] {
		continues := out != "" && (inName(out[len(out)-1]) || strings.IndexByte("~})", out[len(out)-1]) >= 0 || strings.HasSuffix(out, ":/"))
		if continues || rest != "" && inName(rest[0]) {
			out += dir + rest
		} else {
			out += with + rest
		}
	}
	return out
}

// part returns what belongs in the project's lock, or in the personal one.
func (c Content) part(personal bool) Content {
	var part Content
	stated := map[string]bool{}
	for _, f := range c.Facts {
		// A package with no mark only repeats what a command or a lockfile says.
		derived := f.Kind == fact.Package && len(f.Marks) == 0 || f.Has(fact.Stocked)
		if !f.Outside && !derived && (f.Scope != fact.Project) == personal && (!personal || isWeighty(&f)) {
			part.Facts, stated[f.Path] = append(part.Facts, f), true
		}
	}
	for _, f := range c.Files {
		if !f.Outside && (stated[f.Path] || !f.Personal && !personal) {
			part.Files = append(part.Files, f)
		}
	}
	return part
}

// isWeighty picks the personal things that can drift: those that run a program,
// redirect, or grant broadly. Tools rewrite the rest all day.
func isWeighty(f *fact.Fact) bool {
	marked := slices.ContainsFunc(f.Traits, func(trait string) bool { return trait != fact.Sample && trait != fact.Shared })
	switch f.Kind {
	case fact.Command, fact.Script:
		return len(f.Marks) > 0 && (f.Start == fact.Auto || f.Start == fact.Model)
	case fact.Server, fact.Endpoint, fact.Tool, fact.Package:
		return true
	case fact.Permission:
		return marked && !f.Has(fact.Restricts)
	case fact.Env:
		// A tool's own variable of unknown meaning may redirect it, if it names a place.
		return marked || len(f.Capabilities) > 0 || !f.Has(fact.Shared) && strings.ContainsAny(f.Value, `/\:$`)
	default:
		return false
	}
}
