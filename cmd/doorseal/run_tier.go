package main

import (
	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/sandbox"
)

// noTier runs a command on the host.
const noTier = "none"

// machineFlags choose a sandbox's walls.
type machineFlags struct {
	tier, vmm choice
	kernel    string
}

func (m *machineFlags) register(cmd *cobra.Command) {
	m.tier = choice{sandbox.MicroVM, []string{sandbox.MicroVM, sandbox.GVisor, sandbox.Container, noTier}}
	m.vmm = choice{"firecracker", []string{"firecracker", "qemu"}}
	cmd.Flags().Var(&m.tier, "tier", "microvm, gvisor, container, or none for the host with no sandbox")
	cmd.Flags().Var(&m.vmm, "vmm", "firecracker, or qemu, which also works without KVM")
	cmd.Flags().StringVar(&m.kernel, "kernel", "", "boot the kernel in `FILE`, not an installed one")
}
