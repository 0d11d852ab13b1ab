// Package goose reads Goose's files.
package goose

import (
	"cmp"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

const home = "{~/.config/goose,~/AppData/Roaming/Block/goose/config,$GOOSE_PATH_ROOT/config}"

// Adapter describes Goose.
var Adapter = adapter.Adapter{
	Tool: "goose", Title: "Goose",
	Files: adapter.Files{
		home + "/config.yaml":               adapter.YAML(config.Only),
		home + "/permission.yaml":           adapter.YAML(adapter.Keys{"user.always_allow": adapter.AllowedTools}.Only),
		home + "/recipes/*.{yaml,yml,json}": adapter.Passive(adapter.YAML(recipe)),
		".goose/recipes/*.{yaml,yml,json}":  adapter.Passive(adapter.YAML(recipe)),
	},
	Texts: adapter.Files{
		"{,~/.config/goose/}.goosehints":              adapter.Instructions,
		"{.goose,~/.config/goose}/agents/*.md":        adapter.OnDemand("subagent"),
		"{.goose,~/.config/goose}/skills/**/SKILL.md": adapter.Skill,
	},
	Agent: &tool.Agent{Home: ".config/goose", Programs: []string{"goose"}},
}

var config = adapter.Keys{
	"extensions":        adapter.Each(extension),
	"GOOSE_MODE":        adapter.Grants(fact.FewApprovals, "auto"),
	"*_HOST *_ENDPOINT": adapter.Endpoint(fact.ModelAPI),
}

// extension skips those that are built in.
func extension(f *adapter.File, n *doc.Node) {
	name := cmp.Or(n.Key, n.Get("name").Text())
	if code := n.Get("code"); code.Text() != "" {
		f.Command(n, "extension "+name, code.Value).Run.Language = flow.Python
	}
	if n.First("cmd", "uri") != nil {
		f.Server(name, n)
	}
}

var recipeKeys = adapter.Keys{
	"extensions":                    adapter.Each(extension),
	"retry.checks retry.on_failure": adapter.Commands("recipe check"),
	"instructions prompt":           adapter.Text,
}

// recipe reads a recipe, which the model may pick as it does a skill.
func recipe(f *adapter.File, root *doc.Node) {
	for _, e := range f.Collect(func() { recipeKeys.Only(f, root) }) {
		e.When(fact.Model)
	}
}
