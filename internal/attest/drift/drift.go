// Package drift tells how facts differ from a lock. It describes each change; the
// rule "sealed-drift" says how much it matters.
package drift

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/attest/lock"
	"github.com/doorseal/doorseal/internal/fact"
)

// Names of drift facts.
const (
	Added   = "added"
	Changed = "changed"
	Removed = "removed"
)

// Traits of drift facts.
const (
	// NewMark is for a change that adds something which needs review.
	NewMark = "new-mark"
	// Disarms is for the removal of something that ran by itself, granted, restricted or redirected.
	Disarms = "disarms"
	// Tightens is for a new restriction.
	Tightens = "tightens"
	// Strict is on all drift where the caller asked for it.
	Strict = "strict"
)

// Facts that share a key are compared as a multiset, so their order is no drift.
type key struct {
	path string
	kind fact.Kind
	name string
}

type present struct {
	*fact.Fact
	entry lock.Entry
}

type group struct {
	before []lock.Entry
	after  []present
}

// Find returns a fact for each difference between a lock and the facts that it
// would hold now. Settled reports whether a file is as it was sealed, or is not
// this lock's business.
func Find(sealed *lock.Lock, facts []fact.Fact, settled func(path string) bool) []fact.Fact {
	groups := map[key]*group{}
	at := func(e lock.Entry) *group {
		k := key{e.Path, e.Kind, e.Name}
		if groups[k] == nil {
			groups[k] = &group{}
		}
		return groups[k]
	}
	for _, e := range sealed.Entries {
		g := at(e)
		g.before = append(g.before, e)
	}
	for i := range facts {
		e := lock.EntryOf(&facts[i])
		g := at(e)
		g.after = append(g.after, present{&facts[i], e})
	}
	var found []fact.Fact
	for _, g := range groups {
		found = append(found, g.compare(settled)...)
	}
	slices.SortFunc(found, fact.Compare)
	return found
}

func (g *group) compare(settled func(string) bool) []fact.Fact {
	// In a list of grants, one that goes and one that comes have nothing to do with each other.
	single := len(g.before) == 1 && len(g.after) == 1
	related := func(_ lock.Entry, now present) bool {
		return now.Kind != fact.Permission || single && !now.Has(fact.Restricts)
	}

	var found []fact.Fact
	unchanged := func(lock.Entry, present) {}
	changed := func(old lock.Entry, now present) { found = append(found, change(&old, &now)) }
	g.pair(func(old lock.Entry, now present) bool { return alike(old, now) && covers(old, now) }, unchanged)
	// The same bytes can yield new marks: through a personal script, or in a doorseal that sees more.
	g.pair(func(old lock.Entry, now present) bool {
		return old.Digest == now.Digest && (old.Start == now.Start || now.Kind == fact.Script) && reachesOnly(now.Fact, settled)
	}, unchanged)
	g.pair(func(old lock.Entry, now present) bool { return old.Digest == now.Digest }, changed)
	g.pair(covers, changed)
	g.pair(func(old lock.Entry, now present) bool { return old.Value == now.Value }, changed)
	g.pair(related, changed)

	for i := range g.after {
		// In a file that is as it was sealed, a new setting is one that an earlier doorseal passed over.
		if now := &g.after[i]; now.Kind != fact.Setting || !settled(now.Path) {
			found = append(found, change(nil, now))
		}
	}
	for i, old := range g.before {
		if evicted := old.Kind == fact.Tool && old.Has(fact.Cached); !evicted {
			found = append(found, change(&g.before[i], nil))
		}
	}
	return found
}

// pair takes each fact out of the group with the first entry that fits it.
func (g *group) pair(fits func(lock.Entry, present) bool, paired func(lock.Entry, present)) {
	g.after = slices.DeleteFunc(g.after, func(now present) bool {
		i := slices.IndexFunc(g.before, func(old lock.Entry) bool { return fits(old, now) })
		if i >= 0 {
			paired(g.before[i], now)
			g.before = slices.Delete(g.before, i, i+1)
		}
		return i >= 0
	})
}

func alike(old lock.Entry, now present) bool {
	return old.Digest == now.Digest || old.Gist != "" && old.Gist == now.entry.Gist
}

// reframed reports whether the fact no longer stands where, or as, it was approved.
func reframed(old lock.Entry, now present) bool {
	return old.Frame != "" && now.entry.Frame != "" && old.Frame != now.entry.Frame
}

// covers reports whether the fact's frame, and its every mark, was approved in the entry.
func covers(old lock.Entry, now present) bool {
	return !reframed(old, now) && !slices.ContainsFunc(now.entry.Marks, func(mark string) bool { return !slices.Contains(old.Marks, mark) })
}

// reachesOnly reports whether the fact's own file, and each on the way to its acts, is settled.
func reachesOnly(f *fact.Fact, settled func(string) bool) bool {
	for _, c := range f.Capabilities {
		for _, step := range c.Chain {
			if !settled(step[:max(strings.LastIndexByte(step, ':'), 0)]) {
				return false
			}
		}
	}
	return settled(f.Path)
}

// change makes the fact for an entry that became a fact. One of them may be nil.
func change(old *lock.Entry, now *present) fact.Fact {
	f := fact.Fact{Kind: fact.Drift, Name: Changed, Line: 1, Scope: fact.Project, Dir: ".", Value: describe(old, now)}
	var before, after lock.Entry
	if old == nil {
		f.Name = Added
	} else {
		before, f.Path = *old, old.Path
		f.Set("kind", string(old.Kind)).Set("before", old.Value)
	}
	if now == nil {
		if f.Name = Removed; actsAlone(before) {
			f.Add(Disarms)
		}
	} else {
		after = now.entry
		f.Path, f.Line, f.Tool, f.Scope, f.Dir = now.Path, now.Line, now.Tool, now.Scope, now.Dir
		f.Trigger, f.Excerpt, f.Offset = now.Trigger, now.Excerpt, now.Offset
		f.Set("kind", string(now.Kind)).Set("after", now.Value).Set("start", string(now.Start))
		if old == nil && now.Has(fact.Restricts) {
			f.Add(Tightens)
		} else if !covers(before, *now) {
			f.Add(NewMark)
		}
	}
	f.Digest = fact.Digest(slices.Concat([]string{f.Name, before.Digest, after.Digest}, after.Marks)...)
	return f
}

// actsAlone tells a hook, server, grant or their script from a text, a workflow or a package script.
func actsAlone(e lock.Entry) bool {
	asked := e.Start == fact.Manual || e.Start == fact.CI || e.Start == fact.Install
	return len(e.Marks) > 0 && !asked && e.Kind != fact.Problem && (e.Kind != fact.Instruction || e.Has(fact.Hook))
}
