// Package cline reads Cline's files.
package cline

import (
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

const dir = "{.cline,~/.cline,$CLINE_DIR}"

// Adapter describes Cline.
var Adapter = adapter.Adapter{
	Tool: "cline", Title: "Cline",
	Files: adapter.Files{
		"{.clinerules/hooks,.cline/hooks,~/.cline/hooks,$CLINE_DIR/hooks,$CLINE_HOOKS_DIR,~/Documents/Cline/{,Rules/}Hooks}/*": hook,
		dir + "/plugins/{,*/}*.{js,mjs,cjs,ts}": adapter.Script("plugin", flow.JavaScript, fact.Startup),
		dir + "/mcp.json":                       adapter.JSON(adapter.ServerFile),
		"$CLINE_MCP_SETTINGS_PATH":              adapter.JSON(adapter.ServerFile),
		"{~/.cline/data,$CLINE_DIR/data,$CLINE_DATA_DIR,$APP/*/User/globalStorage/saoudrizwan.claude-dev}/settings/cline_mcp_settings.json": adapter.JSON(adapter.ServerFile),
	},
	Texts: adapter.Files{
		".clinerules{,/**/*.md,/*.txt}":                               adapter.Instructions,
		"~/Documents/Cline/Rules/*.md":                                adapter.Instructions,
		dir + "/{rules,cron}/**/*.md":                                 adapter.Instructions,
		"{.clinerules,.cline,~/Documents/Cline}/workflows/**/*.md":    adapter.OnDemand("workflow"),
		dir + "/agents/*.{md,yml,yaml}":                               adapter.OnDemand("subagent"),
		"{.clinerules,.cline,~/.cline,$CLINE_DIR}/skills/**/SKILL.md": adapter.Skill,
	},
	Agent: &tool.Agent{
		Home: ".cline", HomeVariable: "CLINE_DIR", Packages: []string{"npm cline"},
		Variables: tool.Variables{tool.Steers: "CLINE_COMMAND_PERMISSIONS"},
	},
}

// hook reads a script that is a hook because it is named after an event.
func hook(f *adapter.File) {
	event, ext, _ := strings.Cut(path.Base(f.Path), ".")
	named := text.MatchAny("task* pre* post* userprompt* session* notification", strings.ToLower(event))
	if !named || ext != "" && flow.LanguageOf(f.Path) == "" {
		return
	}
	e := f.Code(event+" hook", "")
	e.Add(fact.Hook).Set(fact.AttrEvent, event)
	if strings.EqualFold(event, "TaskStart") {
		e.Add(fact.Startup)
	}
}
