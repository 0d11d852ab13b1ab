package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/text"
)

func doctorCommand() *cobra.Command {
	var machine machineFlags
	var install installFlags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what the sandbox lacks on this machine, and how to fix it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := machine.settle(cmd); err != nil {
				return err
			}
			if err := install.run(cmd, machine.config()); err != nil {
				return err
			}
			checks := []sandbox.Check{{Name: "tier", Found: machine.tier.value, Err: machine.checkAllowed()}}
			if machine.tier.value != sandbox.None {
				checks = append(checks, sandbox.Diagnose(machine.config())...)
			}
			var out strings.Builder
			verdict := &exitError{}
			for _, check := range checks {
				if check.Err == nil {
					fmt.Fprintf(&out, "ok       %-9s %s\n", check.Name, text.Visible(check.Found))
					continue
				}
				verdict.status = exitBlocked
				fmt.Fprintf(&out, "missing  %-9s %s\n", check.Name, text.Visible(check.Err.Error()))
				for _, fix := range hint.Of(check.Err) {
					fmt.Fprintf(&out, "%18s fix: %s\n", "", text.Visible(fix))
				}
			}
			for _, gap := range sandbox.Gaps(machine.config()) {
				fmt.Fprintf(&out, "note     %-9s the limit %s\n", gap.Limit, gap.Why)
			}
			if _, err := fmt.Fprint(cmd.OutOrStdout(), out.String()); err != nil {
				return err
			}
			return verdict
		},
	}
	machine.register(cmd)
	install.register(cmd)
	return cmd
}
