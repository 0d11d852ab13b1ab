package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/report"
)

func listCommand() *cobra.Command {
	var sources sourceFlags
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "list [PATH…]",
		Short: "Show what runs, on which trigger, from which file",
		RunE: func(cmd *cobra.Command, paths []string) error {
			targets, err := sources.open(paths)
			if err != nil {
				return err
			}
			var facts []fact.Fact
			for _, target := range targets {
				found := gate.List(target.Tree).Facts
				target.rename(found)
				facts = append(facts, found...)
			}
			return output.write(cmd, func(w io.Writer, style report.Style) error {
				if output.format.value == "json" {
					return report.FactsJSON(w, facts)
				}
				return report.Facts(w, facts, style)
			})
		},
	}
	sources.register(cmd)
	output.register(cmd, "text", "json")
	return cmd
}
