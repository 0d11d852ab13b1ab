package main

import "github.com/spf13/cobra"

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Record an MCP server's tools, and hold the running server to them",
	}
	cmd.AddCommand(mcpPinCommand(), mcpProxyCommand(), mcpWrapCommand(), mcpUnwrapCommand())
	return cmd
}
