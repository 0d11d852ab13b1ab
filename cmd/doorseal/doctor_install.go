package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/sandbox/parts"
)

// installFlags say where doctor gets the microvm tier's parts.
type installFlags struct {
	wanted              bool
	firecracker, kernel parts.Source
}

func (f *installFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.wanted, "install", false, "first fetch Firecracker and a guest kernel, each held to its SHA-256")
	flags.StringVar(&f.firecracker.From, "firecracker-from", "", "install the release's .tgz at this `URL` or path")
	flags.StringVar(&f.firecracker.SHA256, "firecracker-sha256", "", "its checksum in `HEX`, if it is not the pinned release")
	flags.StringVar(&f.kernel.From, "kernel-from", "", "install the kernel, or Debian's package of one, at this `URL` or path")
	flags.StringVar(&f.kernel.SHA256, "kernel-sha256", "", "its checksum in `HEX`, if it is not the pinned package")
}

func (f *installFlags) run(cmd *cobra.Command, config sandbox.Config) error {
	if *f == (installFlags{}) {
		return nil
	}
	if !f.wanted {
		return errors.New("the flags that end in -from and -sha256 go with --install")
	}
	all, err := sandbox.Parts(config, f.firecracker, f.kernel)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	for _, part := range all {
		if err := part.Install(ctx, cmd.ErrOrStderr()); err != nil {
			return fmt.Errorf("%s was not installed: %w", part.Name, err)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "doorseal: installed %s, with SHA-256 %s\n", part.Name, part.SHA256)
	}
	return nil
}
