package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/attest/trust"
	"github.com/doorseal/doorseal/internal/config"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/source"
)

// machineFlags choose a sandbox's walls.
type machineFlags struct {
	tier, vmm   choice
	kernel      string
	bootTimeout time.Duration
	// forbiddenBy maps a tier to the file that forbids it.
	forbiddenBy map[string]string
}

func (m *machineFlags) register(cmd *cobra.Command) {
	m.tier = choice{sandbox.MicroVM, []string{sandbox.MicroVM, sandbox.GVisor, sandbox.Container, sandbox.None}}
	m.vmm = choice{"firecracker", []string{"firecracker", "qemu"}}
	cmd.Flags().Var(&m.tier, "tier", "microvm, gvisor, container, or none for the host with no sandbox")
	cmd.Flags().Var(&m.vmm, "vmm", "firecracker, or qemu, which also works without KVM")
	cmd.Flags().StringVar(&m.kernel, "kernel", "", "boot the kernel in `FILE`, not an installed one")
	cmd.Flags().DurationVar(&m.bootTimeout, "boot-timeout", sandbox.DefaultBootTimeout, "how long the guest has to start")
}

// settle fills in what no flag gave: from the user's sandbox.yaml, or else the system's.
func (m *machineFlags) settle(cmd *cobra.Command) error {
	if m.bootTimeout <= 0 {
		return errors.New("--boot-timeout must be positive")
	}
	m.forbiddenBy = map[string]string{}
	given := *m
	for _, dir := range trust.Dirs() {
		path := filepath.Join(dir, "sandbox.yaml")
		if err := m.read(path); err != nil {
			return fmt.Errorf("cannot read %s: %w", path, source.Cause(err))
		}
	}
	if cmd.Flags().Changed("tier") {
		m.tier = given.tier
	}
	if cmd.Flags().Changed("vmm") {
		m.vmm = given.vmm
	}
	return nil
}

func (m *machineFlags) read(path string) error {
	var settings struct {
		Version int      `yaml:"version"`
		Tier    string   `yaml:"tier"`
		VMM     string   `yaml:"vmm"`
		Forbid  []string `yaml:"forbid"`
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := cmp.Or(err, config.Decode(data, &settings)); err != nil {
		return err
	}
	if settings.Tier == sandbox.None {
		return errors.New("tier: none is never a default, so give it as a flag")
	}
	if err := m.tier.Set(cmp.Or(settings.Tier, m.tier.value)); err != nil {
		return fmt.Errorf("tier: %w", err)
	}
	if err := m.vmm.Set(cmp.Or(settings.VMM, m.vmm.value)); err != nil {
		return fmt.Errorf("vmm: %w", err)
	}
	for _, tier := range settings.Forbid {
		if !slices.Contains(m.tier.allowed, tier) {
			return fmt.Errorf("forbid: %q is not a tier", tier)
		}
		m.forbiddenBy[tier] = path
	}
	return nil
}

// checkAllowed says which file forbids the chosen tier, if one does.
func (m *machineFlags) checkAllowed() error {
	if path, ok := m.forbiddenBy[m.tier.value]; ok {
		return hint.With(fmt.Errorf("the tier %s is forbidden by %s", m.tier.value, path), "choose another with --tier")
	}
	return nil
}

func (m *machineFlags) config() sandbox.Config {
	return sandbox.Config{Tier: m.tier.value, VMM: m.vmm.value, Kernel: m.kernel, BootTimeout: m.bootTimeout}
}
