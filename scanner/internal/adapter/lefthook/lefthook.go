// Package lefthook reads Lefthook's config.
package lefthook

import (
	"cmp"
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/stub"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/adapter/git"
)

// Adapter describes Lefthook.
var Adapter = adapter.Adapter{Tool: "lefthook", Title: "Lefthook", Files: adapter.Files{
	"{,.,.config/}lefthook{,-local}.{yml,yaml,toml,json,jsonc}": read,
}}

func read(f *adapter.File) {
	switch fspath.Ext(f.Path) {
	case ".toml":
		adapter.TOML(config)(f)
	case ".json", ".jsonc":
		adapter.JSON(config)(f)
	default:
		adapter.YAML(config)(f)
	}
}

func config(f *adapter.File, root *doc.Node) {
	for _, member := range root.Members() {
		switch strings.ToLower(member.Key) {
		case "extends":
			for _, pattern := range member.Texts() {
				extend(f, pattern)
			}
		case "remotes", "remote":
			for _, remote := range member.Items() {
				f.Fact(fact.Command, remote, "remote hooks", remote.Get("git_url").Text()).Starts("remote hooks", nil).Add(fact.GitHook, fact.Remote)
			}
		case "rc":
			if member.Value != stub.RCSetting { // doorseal's own, which is followed from the hooks that source it
				f.Command(member, "every Lefthook hook", ". "+member.Value).Add(fact.GitHook)
			}
		case "lefthook":
			f.Command(member, "every Lefthook hook", member.Value).Add(fact.GitHook)
		case "templates":
		default:
			hook(f, root, member)
		}
	}
}

func extend(f *adapter.File, pattern string) {
	if !strings.Contains(pattern, "*") {
		f.Include(f.Tree.Join(f.Dir, pattern), read)
		return
	}
	for _, name := range f.Glob(f.Dir, pattern) {
		f.Include(name, read)
	}
}

// hook records an event's commands, jobs and scripts, at any depth of grouping.
func hook(f *adapter.File, root, event *doc.Node) {
	record := func(job *doc.Node, line string) {
		e := f.Command(job, git.Trigger(event.Key), line).Tagged(fact.GitHook)
		e.Run.Code, e.Run.Dir, e.Run.Env = expand(line, root.Get("templates")), job.Get("root").Text(), adapter.Variables(job.Get("env"))
		e.Cover(e.Run.Code)
		for group := job.Parent; group != nil && group != root; group = group.Parent {
			e.Under(group.Get("env"), group.Get("root"), group.Get("skip"), group.Get("only"), group.Get("glob"), group.Get("exclude"), group.Get("exclude_tags"))
		}
		if !git.IsEvent(event.Key) {
			e.AsRoutine(fact.Manual) // a task for "lefthook run"
		}
	}
	script := func(job *doc.Node, name string) {
		file := path.Join(cmp.Or(root.Get("source_dir").Text(), ".lefthook"), event.Key, name)
		if local := path.Join(cmp.Or(root.Get("source_dir_local").Text(), ".lefthook-local"), event.Key, name); f.Tree.IsFile(f.Tree.Join(f.Dir, local)) {
			record(job, strings.TrimSpace(job.Get("runner").Text()+" "+adapter.CommandLine([]string{local})))
		}
		record(job, strings.TrimSpace(job.Get("runner").Text()+" "+adapter.CommandLine([]string{file})))
	}
	event.Walk(func(n *doc.Node) {
		switch {
		case n.Is(doc.String) && n != event && (strings.EqualFold(n.Key, "run") || strings.EqualFold(n.Key, "files")):
			record(n.Parent, n.Value)
		case n.Is(doc.String) && strings.EqualFold(n.Key, "script"):
			script(n.Parent, n.Value)
		case n.Parent.Is(doc.Map) && strings.EqualFold(n.Parent.Key, "scripts") && n.Parent.Parent == event:
			script(n, n.Key)
		}
	})
}

// expand fills in the config's own templates, and makes variables of Lefthook's.
func expand(line string, templates *doc.Node) string {
	pairs := []string{"{staged_files}", "$files", "{all_files}", "$files", "{push_files}", "$files", "{files}", "$files", "{cmd}", ""}
	for _, template := range templates.Members() {
		pairs = append(pairs, "{"+template.Key+"}", template.Value)
	}
	return strings.NewReplacer(pairs...).Replace(line)
}
