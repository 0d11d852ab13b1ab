package attest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/doorseal/doorseal/scanner/fact"
)

type facts = []fact.Fact

func of(kind fact.Kind, start fact.Start, digest string, marks ...string) fact.Fact {
	return fact.Fact{Path: "config", Scope: fact.Project, Kind: kind, Name: "name", Value: digest, Start: start, Identity: fact.Identity{Digest: digest, Marks: marks}}
}

func with(f fact.Fact, trait fact.Trait) fact.Fact { return *f.Add(trait) }

func TestDiff(t *testing.T) {
	hook := func(digest string) fact.Fact { return of(fact.Command, fact.Auto, digest, digest) }
	deny := func(digest string) fact.Fact { return with(of(fact.Permission, "", digest, digest), fact.Restricts) }
	text := func(digest string, marks ...string) fact.Fact {
		f := of(fact.Instruction, fact.Auto, digest, marks...)
		f.Path = "changed.md"
		return f
	}
	tool := func(digest string) fact.Fact { return of(fact.Tool, "", digest, digest) }
	through := func(script string) fact.Fact {
		f := of(fact.Command, fact.Auto, "a", "a", "fetches x")
		f.Capabilities = []fact.Capability{{Chain: []fact.Location{{Path: script, Line: 1}}}}
		return f
	}
	files := func(changed string) []fact.File {
		return []fact.File{
			{Path: "config", SHA256: "0"}, {Path: "settled.sh", SHA256: "0"},
			{Path: "changed.sh", SHA256: changed}, {Path: "changed.md", SHA256: changed},
		}
	}
	for name, c := range map[string]struct {
		before, after facts
		want          []string
	}{
		"reordered":            {facts{hook("a"), hook("b")}, facts{hook("b"), hook("a")}, nil},
		"doubled":              {facts{hook("a")}, facts{hook("a"), hook("a")}, []string{"added [new-mark]"}},
		"one of two changed":   {facts{hook("a"), hook("b")}, facts{hook("c"), hook("a")}, []string{"changed [new-mark]"}},
		"hook removed":         {facts{hook("a")}, nil, []string{"removed [disarms]"}},
		"workflow removed":     {facts{of(fact.Command, fact.CI, "a", "push")}, nil, []string{"removed []"}},
		"text removed":         {facts{text("a", "url")}, nil, []string{"removed []"}},
		"reworded":             {facts{text("a", "url", "command")}, facts{text("b", "url")}, []string{"changed []"}},
		"text gains a command": {facts{text("a", "url")}, facts{text("b", "url", "command")}, []string{"changed [new-mark]"}},
		"deny swapped":         {facts{deny("a")}, facts{deny("b")}, []string{"added [tightens]", "removed [disarms]"}},
		"cache evicted":        {facts{with(tool("a"), "cached")}, nil, nil},
		"cache rewritten":      {facts{with(tool("a"), "cached")}, facts{with(tool("b"), "cached")}, []string{"changed [new-mark]"}},
		"pin removed":          {facts{tool("a")}, nil, []string{"removed [disarms]"}},
		"same bytes, new act":  {facts{hook("a")}, facts{through("settled.sh")}, nil},
		"same bytes, new text": {facts{of(fact.Instruction, fact.Model, "a")}, facts{of(fact.Instruction, fact.Model, "b")}, nil},
		"new act from a file":  {facts{hook("a")}, facts{through("changed.sh")}, []string{"changed [new-mark]"}},
		"now starts by itself": {facts{of(fact.Command, fact.Manual, "a")}, facts{hook("a")}, []string{"changed [new-mark]"}},
	} {
		var got []string
		sealed := NewLock("", Content{Facts: c.before, Files: files("1")})
		for _, f := range Diff(sealed, Content{Facts: c.after, Files: files("2")}) {
			got = append(got, fmt.Sprint(f.Name, " ", f.Traits))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
