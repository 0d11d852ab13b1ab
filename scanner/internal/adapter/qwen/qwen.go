// Package qwen reads the files of Qwen Code, a fork of Gemini CLI.
package qwen

import (
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/adapter/gemini"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

const dir = "{.qwen,~/.qwen,$QWEN_HOME}"

// Adapter describes Qwen Code.
var Adapter = adapter.Adapter{
	Tool: "qwen", Title: "Qwen Code",
	Files: adapter.Files{
		dir + "/settings.json": gemini.Settings,
		"{/etc/qwen-code,/Library/Application Support/QwenCode,$ProgramData/qwen-code}/{settings,system-defaults}.json": gemini.Settings,
		"$QWEN_CODE_SYSTEM_{SETTINGS,DEFAULTS}_PATH": gemini.Settings,
		dir + "/.env":                             adapter.AgentEnvFile,
		".qwen/sandbox.bashrc":                    adapter.Script("sandbox start", flow.Shell, fact.Startup),
		"qwen-extension.json":                     gemini.Extension,
		dir + "/extensions/*/qwen-extension.json": gemini.Extension,
	},
	Texts: adapter.Files{
		"QWEN{,.local}.md":                   adapter.Instructions,
		dir + "/{QWEN,QWEN.local,system}.md": adapter.Instructions,
		dir + "/commands/**/*.toml":          adapter.CommandTOML,
		dir + "/commands/**/*.md":            adapter.OnDemand("command"),
		dir + "/agents/*.md":                 adapter.OnDemand("subagent"),
		dir + "/skills/**/SKILL.md":          adapter.Skill,
	},
	ProjectVariables: []string{"QWEN_PROJECT_DIR"},
	Agent: &tool.Agent{
		Home:         ".qwen",
		HomeVariable: "QWEN_HOME",
		Programs:     []string{"qwen"},
		Packages:     []string{"npm @qwen-code/qwen-code"},
	},
}
