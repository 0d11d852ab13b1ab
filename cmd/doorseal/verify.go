package main

import (
	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/gate"
)

func verifyCommand() *cobra.Command {
	flags := gateFlags{requireSeal: true}
	cmd := &cobra.Command{
		Use:   "verify [PATH…]",
		Short: "Prove that the config is exactly what a trusted signer sealed",
		RunE:  func(cmd *cobra.Command, paths []string) error { return flags.run(cmd, paths, gate.Verify) },
	}
	flags.register(cmd)
	cmd.Flags().Bool("strict", true, "verify is always strict")
	cmd.Flags().Lookup("strict").Hidden = true
	return cmd
}
