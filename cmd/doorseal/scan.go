package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/source"
)

func scanCommand() *cobra.Command {
	var sources sourceFlags
	var verdict verdictFlags
	cmd := &cobra.Command{
		Use:   "scan [PATH…]",
		Short: "Find hostile config, by content alone",
		RunE: func(cmd *cobra.Command, paths []string) error {
			result, err := judgeAll(&sources, paths, func(tree *source.Tree) (*gate.Result, error) {
				return gate.Scan(cmd.Context(), tree, verdict.options())
			})
			if err != nil {
				return err
			}
			return verdict.conclude(cmd, result)
		},
	}
	sources.register(cmd)
	verdict.register(cmd)
	return cmd
}

// judgeAll judges each target, and joins the results into one.
func judgeAll(sources *sourceFlags, paths []string, judge func(*source.Tree) (*gate.Result, error)) (*gate.Result, error) {
	targets, err := sources.open(paths)
	if err != nil {
		return nil, err
	}
	var all *gate.Result
	for _, target := range targets {
		result, err := judge(target.Tree)
		if err != nil {
			return nil, err
		}
		for i := range result.Findings {
			result.Findings[i].Path = target.name(result.Findings[i].Path)
		}
		target.rename(result.Facts)
		if all == nil {
			all = result
			continue
		}
		all.Seal, all.FailOn, all.Accepted = nil, gate.Strictest(all.FailOn, result.FailOn), append(all.Accepted, result.Accepted...)
		all.Findings, all.Facts, all.Files = append(all.Findings, result.Findings...), append(all.Facts, result.Facts...), append(all.Files, result.Files...)
	}
	slices.SortStableFunc(all.Findings, func(a, b fact.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	return all, nil
}
