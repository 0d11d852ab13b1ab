// Package mcp reads the files of MCP servers that several tools share.
package mcp

import (
	"github.com/doorseal/doorseal/internal/tool"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

// Adapter describes those files.
var Adapter = adapter.Adapter{
	Tool: "mcp", Title: "MCP server lists",
	Files: adapter.Files{
		"{,~/}.mcp.json": adapter.JSON(adapter.NearFile(adapter.ServerFile)),
		// These load when a plugin or a command line names them.
		"{mcp,mcp_config,mcp-config,mcp_servers,mcp_settings}.json": adapter.Guess(adapter.JSON(adapter.ServerFile)),
	},
	Agent: &tool.Agent{},
}
