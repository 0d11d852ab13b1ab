package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/rules"
)

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain RULE",
		Short: "Say what a rule looks for, what it leaves alone, and how to fix a finding",
		Args:  cobra.ExactArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return rules.IDs(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			rule, err := rules.Get(args[0])
			if err != nil {
				return hint.With(err, `a rule's name stands in brackets in each finding, as in "high[config-unreadable]"`)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s[%s]: %s\n\n%s\nFix: %s.\n", rule.Severity, rule.ID, rule.Title, rule.Page(), rule.Fix)
			return err
		},
	}
}
