// Code generated from the folders in adapter/ by "go generate". DO NOT EDIT.

package scanner

import (
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/adapter/aider"
	"github.com/doorseal/doorseal/internal/scanner/adapter/amp"
	"github.com/doorseal/doorseal/internal/scanner/adapter/antigravity"
	"github.com/doorseal/doorseal/internal/scanner/adapter/claude"
	"github.com/doorseal/doorseal/internal/scanner/adapter/claudedesktop"
	"github.com/doorseal/doorseal/internal/scanner/adapter/cline"
	"github.com/doorseal/doorseal/internal/scanner/adapter/codex"
	"github.com/doorseal/doorseal/internal/scanner/adapter/continuedev"
	"github.com/doorseal/doorseal/internal/scanner/adapter/copilot"
	"github.com/doorseal/doorseal/internal/scanner/adapter/crush"
	"github.com/doorseal/doorseal/internal/scanner/adapter/cursor"
	"github.com/doorseal/doorseal/internal/scanner/adapter/factory"
	"github.com/doorseal/doorseal/internal/scanner/adapter/gemini"
	"github.com/doorseal/doorseal/internal/scanner/adapter/goose"
	"github.com/doorseal/doorseal/internal/scanner/adapter/jetbrains"
	"github.com/doorseal/doorseal/internal/scanner/adapter/junie"
	"github.com/doorseal/doorseal/internal/scanner/adapter/kilo"
	"github.com/doorseal/doorseal/internal/scanner/adapter/kiro"
	"github.com/doorseal/doorseal/internal/scanner/adapter/mcp"
	"github.com/doorseal/doorseal/internal/scanner/adapter/openclaw"
	"github.com/doorseal/doorseal/internal/scanner/adapter/opencode"
	"github.com/doorseal/doorseal/internal/scanner/adapter/other"
	"github.com/doorseal/doorseal/internal/scanner/adapter/plugin"
	"github.com/doorseal/doorseal/internal/scanner/adapter/qwen"
	"github.com/doorseal/doorseal/internal/scanner/adapter/roo"
	"github.com/doorseal/doorseal/internal/scanner/adapter/shared"
	"github.com/doorseal/doorseal/internal/scanner/adapter/vscode"
	"github.com/doorseal/doorseal/internal/scanner/adapter/windsurf"
	"github.com/doorseal/doorseal/internal/scanner/adapter/zed"
)

// Adapters lists every tool that is read.
var Adapters = []*adapter.Adapter{
	&aider.Adapter,
	&amp.Adapter,
	&antigravity.Adapter,
	&claude.Adapter,
	&claudedesktop.Adapter,
	&cline.Adapter,
	&codex.Adapter,
	&continuedev.Adapter,
	&copilot.Adapter,
	&crush.Adapter,
	&cursor.Adapter,
	&factory.Adapter,
	&gemini.Adapter,
	&goose.Adapter,
	&jetbrains.Adapter,
	&junie.Adapter,
	&kilo.Adapter,
	&kiro.Adapter,
	&mcp.Adapter,
	&openclaw.Adapter,
	&opencode.Adapter,
	&other.Adapter,
	&plugin.Adapter,
	&qwen.Adapter,
	&roo.Adapter,
	&shared.Adapter,
	&vscode.Adapter,
	&windsurf.Adapter,
	&zed.Adapter,
}
