package main

import "github.com/spf13/cobra"

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Record an MCP server's tools, and hold the running server to them",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(mcpPinCommand(), mcpProxyCommand(), mcpWrapCommand(), mcpUnwrapCommand())
	return cmd
}
