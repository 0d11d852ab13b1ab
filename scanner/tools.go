package scanner

import (
	"maps"
	"slices"

	"github.com/doorseal/doorseal/scanner/internal/catalog"
)

// A Tool is a program whose files the scanner reads.
type Tool struct {
	// Name is the one in facts, such as "codex", and Title the one for people.
	Name, Title string
	// Files are patterns for its config, and Texts for what it gives a model to read. One that starts with
	// "~", "$" or "/" is in the home or on the system, and any other in any folder of a project.
	Files, Texts []string
	// Agent is set for a coding agent or its editor.
	Agent bool
}

// Tools returns every tool that is read.
func Tools() []Tool {
	tools := make([]Tool, len(catalog.Adapters))
	for i, a := range catalog.Adapters {
		tools[i] = Tool{a.Tool, a.Title, slices.Sorted(maps.Keys(a.Files)), slices.Sorted(maps.Keys(a.Texts)), a.Agent != nil}
	}
	return tools
}
