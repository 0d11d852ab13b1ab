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
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what the sandbox lacks on this machine, and how to fix it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var out strings.Builder
			verdict := &exitError{}
			for _, check := range sandbox.Diagnose(sandbox.Config{Tier: machine.tier.value, VMM: machine.vmm.value, Kernel: machine.kernel}) {
				if check.Err == nil {
					fmt.Fprintf(&out, "ok       %-7s %s\n", check.Name, text.Visible(check.Found))
					continue
				}
				verdict.status = exitBlocked
				fmt.Fprintf(&out, "missing  %-7s %s\n", check.Name, text.Visible(check.Err.Error()))
				for _, fix := range hint.Of(check.Err) {
					fmt.Fprintf(&out, "%16s fix: %s\n", "", text.Visible(fix))
				}
			}
			if _, err := fmt.Fprint(cmd.OutOrStdout(), out.String()); err != nil {
				return err
			}
			return verdict
		},
	}
	machine.register(cmd)
	return cmd
}
