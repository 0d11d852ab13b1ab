// Package devcontainer reads dev container definitions.
package devcontainer

import (
	"cmp"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/adapter/vscode"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// Adapter describes dev containers.
var Adapter = adapter.Adapter{Tool: "devcontainer", Title: "Dev containers", Ignores: adapter.InDependency, Files: adapter.Files{
	"{.devcontainer.json,.devcontainer/{,*/}devcontainer.json}": adapter.JSON(definition),
}}

func definition(f *adapter.File, root *doc.Node) {
	onHost := f.Collect(func() {
		lifecycle(f, root.Get("initializeCommand"))
		engine(f, root)
	})
	for _, e := range onHost {
		e.Click = true
	}
	adapter.Extensions(f, root.Get("extensions"))
	adapter.Extensions(f, root.Get("customizations", "vscode", "extensions"))
	inside := adapter.Keys{
		"onCreateCommand updateContentCommand postCreateCommand postStartCommand postAttachCommand": lifecycle,
		"containerEnv remoteEnv": environment,
		"features":               features,
		"image build dockerFile dockerComposeFile workspaceMount capAdd securityOpt":                       adapter.Setting,
		"containerUser remoteUser service runServices appPort extensions customizations.vscode.extensions": adapter.Setting,
		"customizations.vscode.settings settings":                                                          vscode.Settings,
		"customizations.*.mcp.servers customizations.*.mcpServers":                                         adapter.Servers,
	}
	for _, e := range f.Collect(func() { inside.Only(f, root) }) {
		e.Click = true
		e.Add(fact.InContainer)
	}
}

// lifecycle records a shell line, a list of arguments, or a map of either.
func lifecycle(f *adapter.File, n *doc.Node) {
	if n == nil {
		return
	}
	commands := n.Members()
	if !n.Is(doc.Map) {
		commands = []*doc.Node{n}
	}
	for _, command := range commands {
		if e := f.Helper(command, "dev container "+n.Key); e != nil {
			e.Add(fact.Startup)
			e.Run.Given = map[string]flow.Value{"localWorkspaceFolderBasename": flow.Known("project")}
		}
	}
}

// engine records what the container may touch on the host, as the command that would grant it.
func engine(f *adapter.File, root *doc.Node) {
	argv := append([]string{"docker", "run"}, root.Get("runArgs").Texts()...)
	if root.Get("privileged").True() {
		argv = append(argv, "--privileged")
	}
	for _, mount := range root.Get("mounts").Items() {
		argv = append(argv, "--mount", cmp.Or(mount.Value, "source="+mount.Get("source").Text()+",target="+mount.Get("target").Text()))
	}
	var first *doc.Node
	for _, key := range []string{"privileged", "runArgs", "mounts"} {
		if n := root.Get(key); n != nil {
			first = cmp.Or(first, n)
			adapter.Setting(f, n)
		}
	}
	if first != nil {
		f.Exec(first, "dev container start", append(argv, "image")).With(adapter.Incidental)
	}
}

// environment leaves out the variables that are only passed on from the host.
func environment(f *adapter.File, n *doc.Node) {
	for _, variable := range n.Members() {
		if text.Match("${localEnv:*}", variable.Value) || variable.Key == "PATH" {
			adapter.Setting(f, variable)
		} else {
			f.Variable(variable)
		}
	}
}

// features records each feature, and what those kept in the project run.
func features(f *adapter.File, n *doc.Node) {
	for _, feature := range n.Members() {
		adapter.Setting(f, feature)
		if !strings.HasPrefix(feature.Key, ".") {
			continue
		}
		f.Include(f.Beside(feature.Key+"/install.sh"), func(f *adapter.File) {
			f.Code("dev container feature", "").When(fact.Install).With(adapter.Shallow)
		})
		f.Include(f.Beside(feature.Key+"/devcontainer-feature.json"), adapter.JSON(adapter.Keys{"*Command": lifecycle}.Only))
	}
}
