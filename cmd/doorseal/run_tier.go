package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/backend"
	"github.com/doorseal/doorseal/internal/launch"
)

// machineFlags choose a sandbox's walls.
type machineFlags struct {
	tier, vmm choice
	config    backend.Config
}

func (m *machineFlags) register(cmd *cobra.Command) {
	m.tier, m.vmm = choice{backend.MicroVM, backend.Tiers()}, choice{"firecracker", backend.VMMs()}
	cmd.Flags().Var(&m.tier, "tier", "microvm, gvisor, container, or none for the host with no sandbox")
	cmd.Flags().Var(&m.vmm, "vmm", "firecracker, or qemu, which also works without KVM")
	cmd.Flags().StringVar(&m.config.Kernel, "kernel", "", "boot the kernel in `FILE`, not an installed one")
	cmd.Flags().DurationVar(&m.config.BootTimeout, "boot-timeout", backend.DefaultBootTimeout, "how long the guest has to start")
}

// machine leaves to the settings what no flag gave.
func (m *machineFlags) machine(cmd *cobra.Command) (launch.Machine, error) {
	if m.config.BootTimeout <= 0 {
		return launch.Machine{}, errors.New("--boot-timeout must be positive")
	}
	if cmd.Flags().Changed("tier") {
		m.config.Tier = m.tier.value
	}
	if cmd.Flags().Changed("vmm") {
		m.config.VMM = m.vmm.value
	}
	return launch.NewMachine(m.config)
}
