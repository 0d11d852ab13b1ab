package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/mcp/pin"
	"github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/source"
)

type runFlags struct {
	machineFlags
	limits        limitFlags
	tools         []string
	image         string
	readOnly      []string  // set by admit
	pins          []pin.Pin // likewise
	allowUnsealed bool
	policy        policyFlags
	work          workFlags
	network       networkFlags
}

func runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] -- CMD…",
		Short: "Check this project, then run a command on a copy of it in a sandbox",
		Long: `Check this project, then run a command on a copy of it in a sandbox, whose network is closed but for what you allow.

The exit status is the command's, or 125 if doorseal refused or failed to start it.`,
		Example: "  doorseal run -- make test\n  doorseal run --vmm qemu -- sh -c 'uname -r; ls'",
		RunE: func(cmd *cobra.Command, args []string) error {
			status, err := flags.run(cmd, args)
			if interrupted, ok := errors.AsType[sandbox.Interrupted](err); ok {
				status, err = 128+int(interrupted), nil
			}
			if err != nil {
				status = exitNotStarted
			}
			return &exitError{status, cmp.Or(err, flags.work.events().exit(status, err))}
		},
	}
	flags.register(cmd)
	flags.policy.register(cmd)
	flags.work.register(cmd)
	flags.network.register(cmd)
	flags.limits.register(cmd)
	cmd.Flags().StringArrayVar(&flags.tools, "with", nil, "add a `TOOL` of the host with its toolchain, or a folder")
	cmd.Flags().StringVar(&flags.image, "image", "", "use a container `IMAGE`, not the host's programs: a reference, ./layout or ./tarball")
	cmd.Flags().BoolVar(&flags.allowUnsealed, "allow-unsealed", false, "run a project that has no seal, without a review")
	// CMD's flags are its own, and so is every status but 125.
	cmd.Flags().SetInterspersed(false)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return &exitError{exitNotStarted, cmd.Root().FlagErrorFunc()(cmd, err)}
	})
	return cmd
}

func (f *runFlags) validate(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return hint.With(errors.New("no command to run"), `name one after "--": doorseal run -- make test`)
	}
	if err := f.settle(cmd); err != nil {
		return err
	}
	if f.work.events() != nil && f.tier.value == sandbox.None {
		return errors.New("--format json needs a sandbox, and --tier none has none")
	}
	if f.image != "" && (len(f.tools) > 0 || f.tier.value == sandbox.None) {
		return errors.New("--image goes with neither --with nor --tier none, which use the host's programs")
	}
	warnOfGaps(cmd, f.config())
	return cmp.Or(f.checkAllowed(), f.limits.validate(), f.network.validate(f.tier.value))
}

func (f *runFlags) run(cmd *cobra.Command, args []string) (int, error) {
	if err := f.validate(cmd, args); err != nil {
		return 0, err
	}
	tree, err := source.Open(".")
	if err != nil {
		return 0, err
	}
	if f.tier.value == sandbox.None {
		if err := f.admit(cmd, tree); err != nil {
			return 0, err
		}
		return runOnHost(args)
	}

	config := f.limits.apply(f.config())
	config.Programs, config.Tools, config.Image = args[:1], f.tools, f.image
	config = sandbox.PlanAhead(cmd.Context(), tree.Dir, config)

	ctx, stop := interruptible(cmd.Context())
	snapshot, err := sandbox.Snapshot(ctx, tree.Dir, f.work.copyIn.Patterns...)
	stop() // there is nothing to clean up now, so Ctrl-C may simply end the review
	if err != nil {
		return 0, err
	}
	defer snapshot.Close()
	config, abandon := sandbox.BootAhead(cmd.Context(), snapshot, config)
	defer abandon()
	// The tree keeps the real folder's name, and so its seal, but reads what the guest will mount.
	tree.Project = snapshot.Whole
	if err := f.admit(cmd, tree); err != nil {
		return 0, err
	}

	outfit, err := f.outfit(cmd, tree.Dir, args)
	if err != nil {
		return 0, err
	}
	defer outfit.close()

	ctx, stop = interruptible(cmd.Context())
	defer stop()
	config.ReadOnly = f.readOnly
	box, err := sandbox.Start(ctx, snapshot, config)
	if err != nil {
		return 0, err
	}
	defer box.Close()
	if err := cmp.Or(outfit.fit(box), lendProxy(box, f.pins)); err != nil {
		return 0, err
	}
	defer outfit.keepHistory(box)
	return f.runAndBringBack(ctx, box, snapshot, sandbox.Command{Args: outfit.args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
}

// interruptible returns a context that the first signal ends. A second one ends the program.
func interruptible(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		select {
		case received := <-signals:
			signal.Stop(signals)
			cancel(sandbox.Interrupted(received.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}

func guestCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "guest CHANNEL",
		Short:  "Be the init of a sandbox",
		Hidden: true,
		// The arguments may be a command's.
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			status, err := sandbox.Guest(args)
			if err != nil {
				return err
			}
			return &exitError{status: status}
		},
	}
}
