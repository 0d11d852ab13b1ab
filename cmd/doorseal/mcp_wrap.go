package main

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/mcp/wrap"
	"github.com/doorseal/doorseal/internal/stub"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

func mcpWrapCommand() *cobra.Command {
	return mcpEditCommand("wrap", "Have clients start their servers behind the proxy", "wrapped", "already wrapped",
		func(cmd *cobra.Command, tree *source.Tree, names []string) (servers []*wrap.Server, err error) {
			program := stub.Program
			if tree.Project == nil { // a desktop client has no shell's PATH
				program, err = stub.Executable()
			} else if _, missing := exec.LookPath(program); missing != nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "doorseal: note: doorseal is not on PATH, where clients will look for it")
			}
			if err != nil {
				return nil, err
			}
			servers, err = wrap.Wrap(tree, program, names)
			for _, server := range servers {
				if err == nil && server.Changed && text.MatchAny("http://* https://*", server.Value) {
					fmt.Fprintf(cmd.ErrOrStderr(), "doorseal: note: the proxy does not sign in: unwrap %s if it uses OAuth\n", text.Visible(server.Name))
				}
			}
			if err == nil && slices.ContainsFunc(servers, func(server *wrap.Server) bool { return server.Changed }) {
				fmt.Fprintln(cmd.ErrOrStderr(), `doorseal: note: a wrapped server starts only with a sealed pin, from "doorseal mcp pin" and "doorseal seal"`)
			}
			return servers, err
		})
}

func mcpUnwrapCommand() *cobra.Command {
	return mcpEditCommand("unwrap", "Have clients start their servers directly again", "unwrapped", "not wrapped",
		func(_ *cobra.Command, tree *source.Tree, names []string) ([]*wrap.Server, error) {
			return wrap.Unwrap(tree, names)
		})
}

func mcpEditCommand(use, short, changed, unchanged string, edit func(*cobra.Command, *source.Tree, []string) ([]*wrap.Server, error)) *cobra.Command {
	var sources gate.Sources
	cmd := &cobra.Command{
		Use:   use + " [NAME…]",
		Short: short,
		RunE: func(cmd *cobra.Command, names []string) error {
			targets, err := sources.Open()
			if err != nil {
				return err
			}
			servers, err := edit(cmd, targets[0].Tree, names)
			if err != nil {
				return err
			}
			if len(servers) == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "no MCP servers")
			}
			for _, server := range servers {
				place := text.Visible(server.Path)
				if server.Kind == fact.Server {
					place = text.Visible(server.Name) + " in " + place
				}
				switch {
				case server.Left != nil:
					fmt.Fprintf(cmd.OutOrStdout(), "left alone: %s: %s\n", place, text.Visible(server.Left.Error()))
					if len(names) > 0 && server.Kind == fact.Server {
						err = errors.New("a server that was named is not " + changed)
					}
				case server.Changed:
					fmt.Fprintln(cmd.OutOrStdout(), changed, place)
				default:
					fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", unchanged, place)
				}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&sources.Home, "home", false, "edit this user's own config, and not the project's")
	return cmd
}
