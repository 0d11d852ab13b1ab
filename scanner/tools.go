package scanner

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/catalog"
	"github.com/doorseal/doorseal/scanner/internal/packages"
	"github.com/doorseal/doorseal/scanner/source"
)

// A Tool is a program whose files the scanner reads.
type Tool struct {
	// Name is the one in facts, such as "codex", and Title the one for people.
	Name, Title string
	// Files are patterns for its config, and Texts for what it gives a model to read. One that starts with
	// "~", "$" or "/" is in the home or on the system, and any other in any folder of a project.
	Files, Texts []string
	// Agent is nil unless it is a coding agent or its editor. What it holds is for doorseal's guard and sandbox.
	Agent *tool.Agent
}

// Tools returns every tool that is read.
func Tools() []Tool {
	tools := make([]Tool, len(catalog.Adapters))
	for i, a := range catalog.Adapters {
		tools[i] = Tool{a.Tool, a.Title, slices.Sorted(maps.Keys(a.Files)), slices.Sorted(maps.Keys(a.Texts)), a.Agent}
	}
	return tools
}

// IsAgentConfig reports whether an absolute path, with slashes, is where an agent or
// an editor keeps hooks, servers, permissions or standing instructions.
func IsAgentConfig(abs string) bool {
	return catalog.Agents().Persistence(abs) == fact.PlaceAgentConfig
}

// Configures returns the folder for which a project's file is config, if it is. It searches only along the file's path.
func Configures(tree *source.Tree, name string) (dir string, ok bool) {
	d := newDiscovery(tree)
	for at := name; at != "." && !strings.HasPrefix(at, "../"); at = source.Dir(at) {
		d.offer(source.Dir(at), path.Base(at))
	}
	if c := d.configs[name]; c != nil {
		return c.Dir, true
	}
	return source.Dir(name), packages.Locker(name) != ""
}

// TopConfigs returns the names of the config of a project's top folder, with no walk of the rest.
func TopConfigs(tree *source.Tree) (names []string) {
	d := newDiscovery(tree)
	entries, _ := tree.ReadDir(".") // a scan reports a folder that cannot be listed
	for _, entry := range entries {
		d.offer(".", entry.Name())
	}
	configs, _ := d.result()
	for _, c := range configs {
		names = append(names, c.Path)
	}
	return names
}
