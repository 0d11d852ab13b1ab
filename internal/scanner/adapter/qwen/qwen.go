// Package qwen reads the files of Qwen Code, a fork of Gemini CLI.
package qwen

import (
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/adapter/gemini"
	"github.com/doorseal/doorseal/internal/scanner/flow"
)

const dir = "{.qwen,~/.qwen,$QWEN_HOME}"

// Adapter describes Qwen Code.
var Adapter = adapter.Adapter{Tool: "qwen", Title: "Qwen Code", Files: adapter.Files{
	dir + "/settings.json": gemini.Settings,
	"{/etc/qwen-code,/Library/Application Support/QwenCode,$ProgramData/qwen-code}/{settings,system-defaults}.json": gemini.Settings,
	"$QWEN_CODE_SYSTEM_{SETTINGS,DEFAULTS}_PATH": gemini.Settings,
	dir + "/.env":                             adapter.AgentEnvFile,
	".qwen/sandbox.bashrc":                    adapter.Script("sandbox start", flow.Shell, fact.Startup),
	"qwen-extension.json":                     gemini.Extension,
	dir + "/extensions/*/qwen-extension.json": gemini.Extension,

	"QWEN{,.local}.md":                   adapter.Instructions,
	dir + "/{QWEN,QWEN.local,system}.md": adapter.Instructions,
	dir + "/commands/**/*.toml":          adapter.CommandTOML,
	dir + "/commands/**/*.md":            adapter.OnDemand("command"),
	dir + "/agents/*.md":                 adapter.OnDemand("subagent"),
	dir + "/skills/**/SKILL.md":          adapter.Skill,
}}
