// Package zed reads Zed's files.
package zed

import (
	"cmp"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

const dir = "{.zed,$APP/zed}"

// Adapter describes Zed.
var Adapter = adapter.Adapter{
	Tool: "zed", Title: "Zed",
	Files: adapter.Files{
		dir + "/settings.json": adapter.JSON(settings.Only),
		dir + "/tasks.json":    adapter.JSON(adapter.Each(task)),
		dir + "/debug.json":    adapter.Passive(adapter.JSON(adapter.Each(debug))),
	},
	Texts: adapter.Files{
		".rules": adapter.Instructions,
	},
	ProjectVariables: []string{"ZED_WORKTREE_ROOT"},
	Agent:            &tool.Agent{},
}

var settings = adapter.Keys{
	"context_servers":                               adapter.Servers,
	"agent_servers":                                 adapter.Each(adapter.Helper("external agent")),
	"lsp.*.binary dap.*.binary":                     adapter.Helper("language server"),
	"lsp.*.overrideCommand node.path node.npm_path": adapter.Program,
	"terminal.shell":                                shell,
	"terminal.env":                                  adapter.Env,
	"formatter *.formatter *format_on_save":         formatters,

	"agent.always_allow_tool_actions":                                            adapter.Grants(fact.FewApprovals),
	"agent.tool_permissions.default":                                             adapter.Grants(fact.FewApprovals, "allow"),
	"session.trust_all_worktrees":                                                adapter.Grants(fact.AutoTasks),
	"agent.tool_permissions.* agent.sandbox_permissions auto_install_extensions": adapter.Widens,
	"language_models.*.api_url":                                                  adapter.Endpoint(fact.ModelAPI),
	"proxy":                                                                      adapter.Endpoint(fact.Proxy),
}

func shell(f *adapter.File, n *doc.Node) {
	if n.Is(doc.Map) {
		f.Helper(cmp.Or(n.Get("with_arguments"), n), "opening a terminal")
	}
}

func formatters(f *adapter.File, n *doc.Node) {
	for _, formatter := range n.Items() {
		f.Helper(formatter.Get("external"), "formatter")
	}
}

// task reads a task, whose arguments Zed joins into one line for the shell.
func task(f *adapter.File, n *doc.Node) {
	line := strings.TrimSpace(n.Get("command").Text() + " " + strings.Join(n.Get("args").Texts(), " "))
	if line == "" {
		return
	}
	e := f.Command(n, "task "+n.Get("label").Text(), line)
	e.Run.Dir, e.Run.Env = n.Get("cwd").Text(), adapter.Variables(n.Get("env"))
	if e.Add(fact.Task); len(n.Get("hooks").Items()) == 0 {
		e.When(fact.Manual)
	}
}

func debug(f *adapter.File, n *doc.Node) {
	if build := n.Get("build"); build.Is(doc.Map) {
		task(f, build)
	}
}
