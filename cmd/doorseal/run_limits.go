package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/sandbox"
)

// exitTimedOut is the status that timeout(1) gives.
const exitTimedOut = 124

// limitFlags bound what a sandbox may use.
type limitFlags struct {
	cpus, memory, disk, processes int
	timeout                       time.Duration
}

func (l *limitFlags) register(cmd *cobra.Command) {
	cmd.Flags().IntVar(&l.cpus, "cpus", sandbox.DefaultCPUs, "how many CPUs the sandbox may use")
	cmd.Flags().IntVar(&l.memory, "memory", sandbox.DefaultMemoryMiB, "the sandbox's memory in `MIB`")
	cmd.Flags().IntVar(&l.disk, "disk", 0, "how many `MIB` may be written, which are kept in memory (default 3/4 of --memory)")
	cmd.Flags().IntVar(&l.processes, "processes", sandbox.DefaultProcesses, "how many processes and threads may exist at once")
	cmd.Flags().DurationVar(&l.timeout, "timeout", 0, "end the command after this long, with status 124")
}

func (l *limitFlags) validate() error {
	const maxCPUs, minMemory = 32, 256 // Firecracker's limit, and room for the kernel and the init
	const maxMiB, minProcesses = 1 << 30, 16
	switch {
	case l.cpus < 1 || l.cpus > maxCPUs:
		return fmt.Errorf("--cpus must be from 1 to %d", maxCPUs)
	case l.memory < minMemory || l.memory > maxMiB:
		return fmt.Errorf("--memory is in MiB, and must be from %d to %d", minMemory, maxMiB)
	case l.disk < 0 || l.disk > maxMiB:
		return fmt.Errorf("--disk is in MiB, and must be from 1 to %d", maxMiB)
	case l.processes < minProcesses:
		return fmt.Errorf("--processes counts threads too, and must be at least %d", minProcesses)
	case l.timeout < 0:
		return errors.New("--timeout must be positive")
	}
	return nil
}

// apply returns config with the limits.
func (l *limitFlags) apply(config sandbox.Config) sandbox.Config {
	config.CPUs, config.MemoryMiB, config.DiskMiB, config.Processes = l.cpus, l.memory, l.disk, l.processes
	return config
}

// warnOfGaps names each limit that was asked for and will not fully hold.
func warnOfGaps(cmd *cobra.Command, config sandbox.Config) {
	for _, gap := range sandbox.Gaps(config) {
		if cmd.Flags().Changed(gap.Limit) {
			fmt.Fprintf(os.Stderr, "doorseal: warning: --%s %s\n", gap.Limit, gap.Why)
		}
	}
}

// run runs a command within the time limit.
func (l *limitFlags) run(ctx context.Context, box *sandbox.Sandbox, command sandbox.Command) (int, error) {
	if l.timeout == 0 {
		return box.Run(ctx, command)
	}
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	status, err := box.Run(ctx, command)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		fmt.Fprintf(os.Stderr, "doorseal: the command was ended at its time limit of %v\n", l.timeout)
		return exitTimedOut, nil
	}
	return status, err
}
