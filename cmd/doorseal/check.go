package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/gate"
)

func checkCommand() *cobra.Command {
	var flags gateFlags
	cmd := &cobra.Command{
		Use:   "check [PATH…]",
		Short: "Scan, and hold the config to its seal wherever there is or was one",
		RunE:  func(cmd *cobra.Command, paths []string) error { return flags.run(cmd, paths, gate.Check) },
	}
	flags.register(cmd)
	flags.sources.registerVulns(cmd)
	cmd.Flags().BoolVar(&flags.requireSeal, "require-seal", false, "block if there is no seal")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "block on drift that would only inform, such as reworded instructions")
	flags.drift = choice{"block", []string{"block", "review"}}
	cmd.Flags().Var(&flags.drift, "drift", "block, or review: report drift without blocking, for a team that seals after the merge")
	cmd.Flags().BoolVarP(&flags.quiet, "quiet", "q", false, "print nothing unless something blocks")
	return cmd
}

// gateFlags are those of the commands that read a seal.
type gateFlags struct {
	sources             sourceFlags
	verdict             verdictFlags
	signers             signerFlags
	requireSeal, strict bool
	drift               choice
	quiet               bool
}

func (f *gateFlags) register(cmd *cobra.Command) {
	f.sources.register(cmd)
	f.verdict.register(cmd)
	f.signers.register(cmd)
}

func (f *gateFlags) run(cmd *cobra.Command, paths []string, judge gate.Judge) (err error) {
	options := f.verdict.options()
	options.RequireSeal, options.Strict, options.Remember = f.requireSeal, f.strict, true
	if options.Signers, err = f.signers.resolve(cmd); err != nil {
		return err
	}
	result, err := f.sources.judge(cmd, paths, judge, options)
	if result == nil {
		return err
	}
	if len(paths) == 0 && !f.sources.Home && !result.Sealed {
		noteSealAbove(cmd)
	}
	if result.DriftInforms = f.drift.value == "review"; f.quiet && f.verdict.file == "" && !result.Blocked() {
		return err
	}
	concluded := f.verdict.conclude(cmd, result)
	return cmp.Or(err, concluded)
}

// noteSealAbove keeps a pass in a sub-folder from being taken for the whole project's.
func noteSealAbove(cmd *cobra.Command) {
	has := func(dir, name string) bool { return fspath.Exists(filepath.Join(dir, name)) }
	dir, _ := os.Getwd() // without one, nothing was checked
	for up := ".."; !has(dir, attest.LockName) && !has(dir, ".git") && dir != filepath.Dir(dir); up = filepath.Join(up, "..") {
		if dir = filepath.Dir(dir); has(dir, attest.LockName) {
			fmt.Fprintf(cmd.ErrOrStderr(), "doorseal: note: only this folder was read; for the sealed project around it, run %q\n", cmd.CommandPath()+" "+up)
		}
	}
}
