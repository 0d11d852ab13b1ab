// Package bun reads Bun's config.
package bun

import (
	"cmp"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

// Adapter describes Bun.
var Adapter = adapter.Adapter{Tool: "bun", Title: "Bun", Files: adapter.Files{
	"{bunfig.toml,~/.bunfig.toml,$XDG_CONFIG_HOME/.bunfig.toml}": adapter.TOML(keys.Only),
}}

var keys = adapter.Keys{
	"preload run.preload install.security.scanner": func(f *adapter.File, n *doc.Node) {
		for _, e := range preload(f, n, "any bun command") {
			e.When(fact.Install)
		}
	},
	"test.preload": func(f *adapter.File, n *doc.Node) {
		for _, e := range preload(f, n, "bun test") {
			e.AsRoutine(fact.Manual)
		}
	},
	"install.registry install.scopes.*": func(f *adapter.File, n *doc.Node) {
		adapter.Endpoint(fact.Registry)(f, cmp.Or(n.Get("url"), n))
	},
}

func preload(f *adapter.File, n *doc.Node, trigger string) (entries []*adapter.Entry) {
	for _, module := range n.Items() {
		if strings.HasPrefix(module.Value, ".") || f.Tree.IsFile(f.Beside(module.Value)) {
			entries = append(entries, f.Exec(module, trigger, []string{"bun", module.Value}))
		} else if module.Value != "" {
			entries = append(entries, f.Fact(fact.Command, module, trigger, module.Value).Starts(trigger, nil)) // an installed package
		}
	}
	return entries
}
