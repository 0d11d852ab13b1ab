package launch

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/backend"
	"github.com/doorseal/doorseal/internal/config"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/seal/trust"
	"github.com/doorseal/doorseal/sandbox"
)

// A Machine is the kind of sandbox to start, and what starts it.
type Machine struct {
	backend.Config
	Backend backend.Backend
	// forbiddenBy maps a tier to the file that forbids it.
	forbiddenBy map[string]string
}

// NewMachine takes a tier or VMM that is not given from the user's sandbox.yaml, or else the system's.
func NewMachine(given backend.Config) (Machine, error) {
	m := Machine{given, sandbox.Internal, map[string]string{}}
	m.Tier, m.VMM = backend.MicroVM, "firecracker"
	for _, dir := range trust.Dirs() {
		path, file := filepath.Join(dir, "sandbox.yaml"), new(settings)
		if err := config.ReadFile(path, file, func() error { return m.take(file, path) }); err != nil {
			return m, err
		}
	}
	m.Tier, m.VMM = cmp.Or(given.Tier, m.Tier), cmp.Or(given.VMM, m.VMM)
	return m, nil
}

// settings are those of a sandbox.yaml.
type settings struct {
	Version int      `yaml:"version"`
	Tier    string   `yaml:"tier"`
	VMM     string   `yaml:"vmm"`
	Forbid  []string `yaml:"forbid"`
}

func (m *Machine) take(file *settings, path string) error {
	m.Tier, m.VMM = cmp.Or(file.Tier, m.Tier), cmp.Or(file.VMM, m.VMM)
	switch {
	case m.Tier == backend.None:
		return errors.New("tier: none is never a default, so give it as a flag")
	case !slices.Contains(backend.Tiers(), m.Tier):
		return fmt.Errorf("tier: use one of %s", strings.Join(backend.Tiers(), ", "))
	case !slices.Contains(backend.VMMs(), m.VMM):
		return fmt.Errorf("vmm: use one of %s", strings.Join(backend.VMMs(), ", "))
	}
	for _, tier := range file.Forbid {
		if !slices.Contains(backend.Tiers(), tier) {
			return fmt.Errorf("forbid: %q is not a tier", tier)
		}
		m.forbiddenBy[tier] = path
	}
	return nil
}

// Check returns an error if a file forbids the tier, or the grants cannot be given in it.
func (m Machine) Check(grants Grants) error {
	if path, ok := m.forbiddenBy[m.Tier]; ok {
		return hint.With(fmt.Errorf("the tier %s is forbidden by %s", m.Tier, path), "choose another with --tier")
	}
	if m.Tier == backend.None && len(grants.flags()) > 0 {
		return errors.New("--allow, --credential and --publish need a sandbox, which --tier none is not")
	}
	_, err := NewNetwork(grants, nil)
	return err
}

// Diagnose checks what a run needs of this machine.
func (m Machine) Diagnose() []backend.Check {
	checks := []backend.Check{{Name: "tier", Found: m.Tier, Err: m.Check(Grants{})}}
	if m.Tier == backend.None {
		return checks
	}
	return append(checks, m.Backend.Diagnose(m.Config)...)
}
