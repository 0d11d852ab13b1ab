package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/sandbox/guest"
	"github.com/doorseal/doorseal/internal/sandbox/image"
	"github.com/doorseal/doorseal/internal/sandbox/kernel"
	"github.com/doorseal/doorseal/internal/sandbox/microvm"
	"github.com/doorseal/doorseal/internal/sandbox/workspace"
)

// Guest is the guest's side of a sandbox, which boots into "doorseal guest CHANNEL".
func Guest(channel string) error { return guest.Main(channel) }

// microVM is the tier that gives the guest a kernel of its own.
type microVM struct {
	*microvm.Machine
	root *os.File
}

func (m microVM) Close() error { return errors.Join(m.Machine.Close(), m.root.Close()) }

// prepare builds everything that the sandbox needs, and starts nothing.
func prepare(ctx context.Context, snapshot *workspace.Snapshot, config Config) (*Sandbox, error) {
	// Unlike its path, /proc/self/exe is still this program after an upgrade.
	machine := microvm.Config{Init: cmp.Or(config.Init, "/proc/self/exe"), CPUs: config.CPUs, MemoryMiB: config.MemoryMiB}
	var err error
	if machine.VMM, err = microvm.Named(config.VMM); err != nil {
		return nil, err
	}
	if machine.Program, err = machine.VMM.Find(); err != nil {
		return nil, err
	}
	if err := machine.VMM.CheckHost(); err != nil {
		return nil, err
	}
	if within(snapshot.Dir, filepath.Dir(machine.Program)) || within(snapshot.Dir, machine.Program) {
		return nil, hint.With(fmt.Errorf("%s comes from the project, and would run outside the sandbox", machine.Program),
			"take the project's folders out of PATH")
	}
	if machine.Kernel, err = kernel.Find(config.Kernel, machine.VMM.Drivers()); err != nil {
		return nil, err
	}
	if machine.Cache, err = openCache(); err != nil {
		return nil, err
	}
	path := searchPath()
	programs := slices.Clone(config.Programs)
	for i, program := range programs {
		if strings.Contains(program, "/") && !filepath.IsAbs(program) {
			programs[i] = filepath.Join(snapshot.Dir, program)
		}
	}
	tree, err := image.Root(path, snapshot.Dir, programs...)
	if err != nil {
		return nil, err
	}
	root, err := tree.Disk(ctx, machine.Cache)
	if err != nil {
		return nil, fmt.Errorf("building the root image: %w", err)
	}
	machine.Disks = []*os.File{root, snapshot.Disk}
	prepared, err := microvm.New(ctx, machine)
	if err != nil {
		_ = root.Close()
		return nil, err
	}
	return &Sandbox{walls: microVM{prepared, root}, dir: snapshot.Dir, env: environment(path, snapshot.Dir)}, nil
}

// searchPath is the host's PATH, so that a name means the same program inside.
func searchPath() []string {
	var path []string
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/bin", "/bin") {
		if filepath.IsAbs(dir) && !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	return path
}

// environment is all that a command gets. Of the host's variables, only display settings pass.
func environment(path []string, dir string) []string {
	env := []string{
		"PATH=" + strings.Join(path, ":"), "PWD=" + dir, "HOME=" + guest.Home,
		"USER=" + guest.User, "LOGNAME=" + guest.User, "SHELL=/bin/sh", "LANG=C.UTF-8",
	}
	for _, name := range []string{"TERM", "COLORTERM", "NO_COLOR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Diagnose checks, in the order that Start does, what config needs of this machine.
func Diagnose(config Config) []Check {
	vmm, err := microvm.Named(config.VMM)
	if err != nil {
		return []Check{{Name: "vmm", Err: err}}
	}
	program := Check{Name: "vmm"}
	program.Found, program.Err = vmm.Find()
	acceleration := Check{Name: "kvm", Found: "/dev/kvm", Err: vmm.CheckHost()}
	if err := microvm.CheckKVM(); err != nil {
		acceleration.Found = "not used, so the guest is slower: " + err.Error()
	}
	guestKernel := Check{Name: "kernel"}
	found, err := kernel.Find(config.Kernel, vmm.Drivers())
	if guestKernel.Err = err; err == nil {
		guestKernel.Found = fmt.Sprintf("%s (%s)", found.Path, found.Release)
	}
	return []Check{program, acceleration, guestKernel}
}
