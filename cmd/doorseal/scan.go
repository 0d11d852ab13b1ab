package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/gate"
)

func scanCommand() *cobra.Command {
	var sources sourceFlags
	var verdict verdictFlags
	var vulns vulnsFlag
	cmd := &cobra.Command{
		Use:   "scan [PATH…]",
		Short: "Find hostile config, by content alone",
		RunE: func(cmd *cobra.Command, paths []string) error {
			options, err := vulns.with(verdict.options(), &sources, paths)
			if err != nil {
				return err
			}
			result, err := judgeAll(cmd.Context(), &sources, paths, gate.Scan, options)
			if result == nil {
				return err
			}
			concluded := verdict.conclude(cmd, result)
			return cmp.Or(err, concluded)
		},
	}
	sources.register(cmd)
	sources.git.register(cmd)
	cmd.Flags().Var(&sources.shard, "shard", "scan only part `I/N` of the paths, as one of N jobs")
	verdict.register(cmd)
	vulns.register(cmd)
	return cmd
}
