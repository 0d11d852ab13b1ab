// Package aider reads Aider's files.
package aider

import (
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

// Adapter describes Aider.
var Adapter = adapter.Adapter{
	Tool: "aider", Title: "Aider",
	Files: adapter.Files{
		"{.aider.conf.yml,~/.aider.conf.yml,$AIDER_CONFIG}": adapter.YAML(config.All),
		"{,~/}.aider.model.settings.yml":                    adapter.YAML(adapter.Each(model.Only)),
	},
	Agent: &tool.Agent{
		Programs: []string{"aider"}, Packages: []string{"PyPI aider-chat"},
		Variables: tool.Variables{
			tool.Own:          "AIDER_*",
			tool.ChecksTLS:    "AIDER_VERIFY_SSL",
			tool.FewApprovals: "AIDER_YES AIDER_YES_ALWAYS",
			tool.HoldsCommand: "AIDER_*_CMD AIDER_NOTIFICATIONS_COMMAND AIDER_EDITOR",
			tool.Steers:       "AIDER_LOAD AIDER_SET_ENV AIDER_ENV_FILE",
		},
	},
}

var config = adapter.Keys{
	"test-cmd":              adapter.Commands("test command"),
	"lint-cmd":              linters,
	"notifications-command": adapter.Helper("notifier"),
	"editor":                adapter.Program,
	"load":                  func(f *adapter.File, n *doc.Node) { adapter.Setting(f, n); f.Include(f.InDir(n.Value), slashCommands) },
	"env-file": func(f *adapter.File, n *doc.Node) {
		adapter.Setting(f, n)
		f.Include(f.InDir(n.Value), adapter.SharedEnvFile)
	},
	"set-env":           adapter.Env,
	"read message-file": adapter.TextFiles,
	"message *-prompt":  adapter.Text,
	"yes yes-always":    adapter.Grants(fact.FewApprovals),
	"openai-api-base":   adapter.Endpoint(fact.ModelAPI),
	"verify-ssl":        adapter.Lifts(fact.TLSOff),

	"*model *api-key *-mode *-color *-theme *edit-format map-*": adapter.Ignore,
}

var model = adapter.Keys{"extra_params.api_base extra_params.base_url": adapter.Endpoint(fact.ModelAPI)}

// linters reads commands that may each start with "language:".
func linters(f *adapter.File, n *doc.Node) {
	for _, item := range n.Items() {
		line := item.Value
		if language, rest, ok := strings.Cut(line, ":"); ok && !strings.ContainsAny(language, " /") {
			line = strings.TrimSpace(rest)
		}
		f.Command(item, "lint command", line)
	}
}

// slashCommands reads the file of commands that Aider obeys as it starts.
func slashCommands(f *adapter.File) {
	offset := 0
	for line := range strings.Lines(f.Text) {
		for prefix, program := range map[string]string{"/run ": "", "/test ": "", "!": "", "/git ": "git "} {
			if rest, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
				f.Command(&doc.Node{Kind: doc.String, Value: rest, Offset: offset}, "start-up command", program+rest).Add(fact.Startup)
			}
		}
		offset += len(line)
	}
}
