package main

import (
	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/report"
)

func listCommand() *cobra.Command {
	var sources sourceFlags
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "list [PATH…]",
		Short: "Show what runs, on which trigger, from which file",
		RunE: func(cmd *cobra.Command, paths []string) error {
			meter := reading()
			sources.Paths, sources.Parts, sources.Count = paths, true, meter.Add
			facts, err := sources.List(output.format.value == "text")
			meter.Stop()
			if err != nil {
				return err
			}
			return writeAs(cmd, output, facts, report.Facts, report.FactsJSON)
		},
	}
	sources.register(cmd)
	output.register(cmd, "text", "json")
	return cmd
}
