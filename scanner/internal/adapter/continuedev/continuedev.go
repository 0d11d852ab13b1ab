// Package continuedev reads Continue's files.
package continuedev

import (
	"cmp"
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

const dir = "{.continue,~/.continue,$CONTINUE_GLOBAL_DIR}"

// Adapter describes Continue.
var Adapter = adapter.Adapter{
	Tool: "continue", Title: "Continue",
	Files: adapter.Files{
		dir + "/{config,permissions,{mcpServers,models,agents,assistants}/*}.{yaml,yml}": adapter.YAML(keys.All),
		dir + "/{config,settings,settings.local}.json":                                   adapter.JSON(keys.All),
		".continuerc.json":         adapter.JSON(keys.All),
		dir + "/mcpServers/*.json": adapter.JSON(serverFile),
		dir + "/config.ts":         adapter.Script("config script", flow.JavaScript, fact.Startup),
	},
	Texts: adapter.Files{
		dir + "/rules/**/*.md":                         adapter.Instructions,
		dir + "/{prompts,checks,agents}/*.{md,prompt}": adapter.OnDemand("command"),
		dir + "/skills/**/SKILL.md":                    adapter.Skill,
	},
	Agent: &tool.Agent{Home: ".continue", HomeVariable: "CONTINUE_GLOBAL_DIR", Packages: []string{"npm @continuedev/cli"}},
}

var keys = adapter.Keys{
	"hooks":      adapter.Hooks,
	"mcpServers": adapter.Servers,
	"experimental.modelContextProtocolServers": adapter.Each(func(f *adapter.File, n *doc.Node) { f.Server("unnamed", n) }),
	"models":         adapter.Each(model.All),
	"requestOptions": model.All,
	"data":           adapter.Each(adapter.Keys{"destination": adapter.Endpoint(fact.Telemetry)}.All),
	"rules":          adapter.Each(rule),
	"allow":          adapter.AllowedTools,
	"ask exclude":    adapter.Denies,

	"name version schema": adapter.Ignore,
}

var model = adapter.Keys{
	"apiBase":    adapter.Endpoint(fact.ModelAPI),
	"*proxy":     adapter.Endpoint(fact.Proxy),
	"*verifySsl": adapter.Lifts(fact.TLSOff),

	"name title model roles apiKey defaultCompletionOptions": adapter.Ignore,
}

func rule(f *adapter.File, n *doc.Node) {
	if n.Get("uses") != nil {
		adapter.Setting(f, n)
	}
	adapter.Text(f, cmp.Or(n.Get("rule"), n))
}

// serverFile reads a list of servers, or one that is named after its file.
func serverFile(f *adapter.File, root *doc.Node) {
	if root.First("command", "url").Is(doc.String) {
		f.Server(strings.TrimSuffix(path.Base(f.Path), ".json"), root)
	} else {
		adapter.ServerFile(f, root)
	}
}
