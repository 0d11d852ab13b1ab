package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/gate"
)

func scanCommand() *cobra.Command {
	var sources sourceFlags
	var verdict verdictFlags
	cmd := &cobra.Command{
		Use:   "scan [PATH…]",
		Short: "Find hostile config, by content alone",
		RunE: func(cmd *cobra.Command, paths []string) error {
			sources.Parts = true
			result, err := sources.judge(cmd, paths, gate.Scan, verdict.options())
			if result == nil {
				return err
			}
			concluded := verdict.conclude(cmd, result)
			return cmp.Or(err, concluded)
		},
	}
	sources.register(cmd)
	cmd.Flags().Var(&sources.Shard, "shard", "scan only part `I/N` of the paths, as one of N jobs")
	verdict.register(cmd)
	sources.registerVulns(cmd)
	return cmd
}
