// Package yarn reads Yarn's config, which can replace Yarn itself.
package yarn

import (
	"cmp"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// Adapter describes Yarn.
var Adapter = adapter.Adapter{Tool: "yarn", Title: "Yarn", Ignores: adapter.InDependency, Files: adapter.Files{
	"{,~/}.yarnrc.yml": adapter.YAML(keys.Only),
	"{,~/}.yarnrc":     classic,
}}

var keys = adapter.Keys{
	"yarnPath plugins": modules,
	"npmRegistryServer npmScopes.*.npmRegistryServer":                             adapter.Endpoint(fact.Registry),
	"httpProxy httpsProxy *caFilePath injectEnvironmentFiles unsafeHttpWhitelist": adapter.Setting,
	"enableStrictSsl": adapter.Grants(fact.TLSOff, "false"),
	"enableScripts":   adapter.Grants(fact.Restricts, "false"),
}

func modules(f *adapter.File, n *doc.Node) {
	for _, item := range n.Items() {
		module(f, item.Offset, cmp.Or(item.Get("path"), item).Text())
	}
}

func classic(f *adapter.File) {
	for offset, line := range doc.Lines(f.Text, "#") {
		if key, value, _ := strings.Cut(line, " "); doc.Unquote(key) == "yarn-path" {
			module(f, offset, doc.Unquote(value))
		}
	}
}

// module records code that every yarn command loads. It is mostly a release of megabytes, and so is skimmed.
func module(f *adapter.File, offset int, name string) {
	if name != "" {
		run := &adapter.Run{Language: flow.JavaScript, File: f.Beside(name)}
		f.Add(fact.Command, offset, "any yarn command", name, name).Starts("any yarn command", run).When(fact.Install).With(adapter.Shallow)
	}
}
