// Code generated from the folders in adapter/ by "go generate". DO NOT EDIT.

package scanner

import (
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/adapter/claude"
	"github.com/doorseal/doorseal/internal/scanner/adapter/cursor"
	"github.com/doorseal/doorseal/internal/scanner/adapter/mcp"
	"github.com/doorseal/doorseal/internal/scanner/adapter/plugin"
	"github.com/doorseal/doorseal/internal/scanner/adapter/vscode"
)

// Adapters lists every tool that is read.
var Adapters = []*adapter.Adapter{
	&claude.Adapter,
	&cursor.Adapter,
	&mcp.Adapter,
	&plugin.Adapter,
	&vscode.Adapter,
}
