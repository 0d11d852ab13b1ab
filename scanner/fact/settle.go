package fact

import (
	"cmp"
	"slices"
	"strings"
)

// Settle returns the facts with each tentative act decided. One that counts becomes like any other: it
// marks its fact, which is then no longer tentative, and the file that it runs is a script. The rest go Aside.
func Settle(facts []Fact, counts func(f *Fact, act int) bool) []Fact {
	settled := slices.Clone(facts)
	for i := range facts {
		f, all := &settled[i], facts[i].Capabilities
		if !slices.ContainsFunc(all, func(c Capability) bool { return c.Tentative }) {
			continue
		}
		f.Capabilities, f.Marks = nil, slices.Clip(f.Marks)
		for act, c := range all {
			if c.Tentative && !counts(&facts[i], act) {
				f.Aside = append(f.Aside, c)
				continue
			}
			if c.Tentative {
				c.Tentative = false
				f.Mark(c)
			}
			f.Capabilities, f.Tentative = append(f.Capabilities, c), false
		}
	}
	return WithScripts(settled)
}

// Whole returns the facts with what was set aside put back, as "list" and a user's policy see them.
func Whole(facts []Fact) []Fact {
	whole := slices.Clone(facts)
	for i := range whole {
		f := &whole[i]
		f.Capabilities, f.Aside = append(slices.Clip(f.Capabilities), f.Aside...), nil
	}
	return whole
}

// Firm returns the facts that are not tentative.
func Firm(facts []Fact) []Fact {
	return slices.DeleteFunc(slices.Clone(facts), func(f Fact) bool { return f.Tentative })
}

// Mark makes an act one that a change may not add unreviewed. A file that is run is a fact
// of its own, and an instruction's marks are the commands that it names.
func (f *Fact) Mark(c Capability) {
	if f.Kind != Instruction && c.Name != RunsFile && c.Name != RunsRecipe && !c.Has(Outside) && !c.Tentative {
		f.Marks = append(f.Marks, string(c.Name)+" "+c.Target)
	}
}

// WithScripts adds a fact for each file, or part of one, that an act runs, and identifies them all.
func WithScripts(facts []Fact) []Fact {
	type part struct{ path, name string }
	at := map[part]int{}
	for i, f := range facts {
		if f.Kind == Script {
			at[part{f.Path, f.Name}] = i
		}
	}
	for _, f := range facts {
		for _, c := range f.Capabilities {
			if c.Runs.Path == "" || c.Tentative {
				continue
			}
			script := scriptOf(&f, c)
			if i, known := at[part{script.Path, script.Name}]; !known {
				at[part{script.Path, script.Name}], facts = len(facts), append(facts, script)
			} else if firmness(&script) > firmness(&facts[i]) {
				facts[i] = script
			}
		}
	}
	Identify(facts)
	return facts
}

func scriptOf(f *Fact, c Capability) Fact {
	script := Fact{
		Kind: Script, Path: c.Runs.Path, Line: 1, Tool: f.Tool, Scope: f.Scope, Dir: f.Dir, Name: cmp.Or(c.Attrs[AttrName], WholeScript),
		Trigger: f.Trigger, Start: f.Start, Click: f.Click, Outside: c.Runs.Outside, Identity: Identity{Digest: c.Digest},
	}
	if c.Has(Opaque) {
		script.Add(Opaque)
	}
	if f.Scope == Project && strings.HasPrefix(script.Path, "~/") {
		script.Scope = User
	}
	// What runs by itself is sealed byte for byte; the rest, by what its callers can do.
	if f.Kind != Instruction && (f.Start == Auto || f.Start == Install || f.Start == Model) {
		script.Marks = []string{c.Digest}
	}
	return *script.Set(AttrFrom, f.Path)
}

// firmness is greater for the script whose changes matter more.
func firmness(f *Fact) int {
	return slices.Index([]Start{Manual, CI, Model, Install, Auto}, f.Start) + 10*len(f.Marks)
}
