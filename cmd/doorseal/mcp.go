package main

import "github.com/spf13/cobra"

func mcpCommand() *cobra.Command {
	return commandGroup("mcp", "Record an MCP server's tools, and hold the running server to them",
		mcpPinCommand(), mcpProxyCommand(), mcpWrapCommand(), mcpUnwrapCommand())
}
