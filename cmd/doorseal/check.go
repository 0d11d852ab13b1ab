package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/source"
)

func checkCommand() *cobra.Command {
	var flags gateFlags
	cmd := &cobra.Command{
		Use:   "check [PATH…]",
		Short: "Scan, and hold the config to its seal wherever there is or was one",
		RunE:  func(cmd *cobra.Command, paths []string) error { return flags.run(cmd, paths, gate.Check) },
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&flags.requireSeal, "require-seal", false, "block if there is no seal")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "block on drift that would only inform, such as reworded instructions")
	return cmd
}

// gateFlags are those of the commands that read a seal.
type gateFlags struct {
	sources             sourceFlags
	verdict             verdictFlags
	signers             signerFlags
	requireSeal, strict bool
}

func (f *gateFlags) register(cmd *cobra.Command) {
	f.sources.register(cmd)
	f.verdict.register(cmd)
	f.signers.register(cmd)
}

func (f *gateFlags) run(cmd *cobra.Command, paths []string, judge func(context.Context, *source.Tree, gate.Options) (*gate.Result, error)) (err error) {
	options := f.verdict.options()
	options.RequireSeal, options.Strict = f.requireSeal, f.strict
	if options.Signers, err = f.signers.resolve(cmd); err != nil {
		return err
	}
	result, err := judgeAll(&f.sources, paths, func(tree *source.Tree) (*gate.Result, error) { return judge(cmd.Context(), tree, options) })
	if err != nil {
		return err
	}
	return f.verdict.conclude(cmd, result)
}
