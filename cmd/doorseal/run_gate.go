package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/report"
	"github.com/doorseal/doorseal/internal/source"
)

// admit gates a project, and returns an error unless a command may start in it. It writes only to
// stderr, as stdout is the command's.
func (f *runFlags) admit(cmd *cobra.Command, tree *source.Tree) error {
	result, err := gate.Check(cmd.Context(), tree, f.policy.with(gate.Options{Remember: true}))
	if err != nil {
		return err
	}
	f.network.sealedGrants, f.pins = result.Config.Sandbox, result.Pins
	if result.Sealed || !f.allowUnsealed { // it is sealed by the time that it runs
		f.readOnly = readOnlyFiles(result.Facts)
	}
	style := report.Style{Color: wantsColor(os.Stderr)}
	switch {
	case result.Blocked():
		return cmp.Or(f.work.events().findings(result.Findings), report.Text(os.Stderr, result, style), hint.With(
			errors.New("command not started: the project did not pass the check"),
			`see every finding with "doorseal check --verbose"`))
	case result.Sealed, f.allowUnsealed:
		return nil
	case !isTerminal(os.Stdin) || !isTerminal(os.Stderr):
		return hint.With(errors.New("command not started: the project has no seal, and there is no terminal to review it at"),
			`review and approve it with "doorseal seal"`, "or run it unreviewed with --allow-unsealed")
	}
	// Sealing it on this machine alone means that the question comes once.
	if err := (&sealFlags{local: true, policy: f.policy}).seal(cmd, tree, os.Stderr); err != nil {
		return fmt.Errorf("command not started: %w", err)
	}
	return nil
}
