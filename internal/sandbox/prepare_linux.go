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
	"sync"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/sandbox/guest"
	"github.com/doorseal/doorseal/internal/sandbox/image"
	"github.com/doorseal/doorseal/internal/sandbox/microvm"
	"github.com/doorseal/doorseal/internal/sandbox/probe"
	"github.com/doorseal/doorseal/internal/sandbox/wire"
	"github.com/doorseal/doorseal/internal/sandbox/workspace"
)

// Guest is all that doorseal does inside a sandbox, as "doorseal guest ARGS". It returns the status to exit with.
func Guest(args []string) (int, error) {
	switch {
	case len(args) > 2 && args[0] == guest.Leader:
		return guest.Lead(args[1], args[2:])
	case len(args) > 1 && args[0] == microvm.WardenRole:
		return microvm.Warden(args[1:])
	case len(args) != 1:
		return 0, errors.New("this command is the sandbox's init, and only runs there")
	case args[0] == probe.Role:
		return 0, probe.Look(os.Stdin, os.Stdout)
	}
	return 0, guest.Main(args[0])
}

// forHost leaves out what this host's kernel cannot do.
func (c Config) forHost() Config {
	if c.Tier == Container && !kernelAtLeast(6, 6) {
		c.copy = true // an overlay needs tmpfs to take a user's attributes
	}
	return c
}

// prepare builds everything that the sandbox needs, and starts nothing.
func prepare(ctx context.Context, snapshot *workspace.Snapshot, config Config) (*Sandbox, error) {
	// Unlike its path, /proc/self/exe is still this program after an upgrade.
	config.Init = cmp.Or(config.Init, guest.Self)
	build := newContainer
	if config.isMicroVM() {
		build = newMicroVM
	}
	root, err := rootTree(ctx, snapshot.Dir, config)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	walls, err := build(ctx, snapshot, root, config)
	if err != nil {
		return nil, err
	}
	setup := wire.Setup{
		Workspace: []byte(snapshot.Dir), Copy: config.copy, LayerSize: snapshot.LayerSize,
		MemoryMiB: config.MemoryMiB, DiskMiB: config.DiskMiB, Processes: config.Processes,
	}
	if container, ok := walls.(grouped); ok && config.Tier == Container {
		container.shareLimits(&setup)
	}
	return &Sandbox{walls: walls, setup: setup, dir: snapshot.Dir, env: withImage(environment(searchPath(), snapshot.Dir), root.Env)}, nil
}

// Diagnose checks, in the order that Start does, what config needs of this machine.
func Diagnose(config Config) []Check {
	if config.isMicroVM() {
		return diagnoseMicroVM(config)
	}
	return diagnoseContainer(config)
}

// checkOutside refuses a program for the walls that the project supplies.
func checkOutside(project, program string) error {
	if within(project, filepath.Dir(program)) || within(project, program) {
		return hint.With(fmt.Errorf("%s comes from the project, and would run outside the sandbox", program),
			"take the project's folders out of PATH")
	}
	return nil
}

type plannedRoot func() (*image.Tree, error)

// PlanAhead begins to work out which of the host's files go into a sandbox for the project. It
// starts nothing. Start takes the config that it returns, once.
func PlanAhead(ctx context.Context, project string, config Config) Config {
	if config.Image != "" {
		return config // nothing is fetched for a run that may be refused
	}
	planned := sync.OnceValues(func() (*image.Tree, error) { return rootTree(ctx, project, config) })
	go func() { _, _ = planned() }()
	ahead := config
	ahead.planned = planned
	return ahead
}

// rootTree plans the root image.
func rootTree(ctx context.Context, project string, config Config) (*image.Tree, error) {
	if config.planned != nil {
		return config.planned()
	}
	c, err := openCache()
	if err != nil {
		return nil, err
	}
	if config.Image != "" {
		tree, err := image.OCI(ctx, c, config.Image, project)
		if err != nil {
			return nil, fmt.Errorf("--image %s: %w", config.Image, err)
		}
		return tree, nil
	}
	programs := slices.Clone(config.Programs)
	for i, program := range programs {
		if strings.Contains(program, "/") && !filepath.IsAbs(program) {
			programs[i] = filepath.Join(project, program)
		}
	}
	tree, err := image.Root(c, searchPath(), project, programs...)
	if err != nil {
		return nil, err
	}
	for _, tool := range config.Tools {
		if err := addTool(tree, tool); err != nil {
			return nil, fmt.Errorf("--with %s: %w", tool, err)
		}
	}
	return tree, nil
}

func addTool(tree *image.Tree, tool string) error {
	if !strings.Contains(tool, "/") {
		return tree.AddTool(tool)
	}
	path, err := filepath.Abs(tool)
	if err != nil {
		return err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if err := checkNotPrivate(resolved); err != nil {
		return err
	}
	return tree.AddTool(path)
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

// withImage adds a container image's variables to env. Of those in both, only PATH is the image's.
func withImage(env, ofImage []string) []string {
	for _, variable := range ofImage {
		name, _, _ := strings.Cut(variable, "=")
		switch i := slices.IndexFunc(env, func(v string) bool { return strings.HasPrefix(v, name+"=") }); {
		case i < 0:
			env = append(env, variable)
		case name == "PATH":
			env[i] = variable
		}
	}
	return env
}
