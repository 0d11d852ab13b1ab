package sandbox

import (
	"context"
	"fmt"

	"github.com/doorseal/doorseal/internal/sandbox/cgroup"
	"github.com/doorseal/doorseal/internal/sandbox/container"
	"github.com/doorseal/doorseal/internal/sandbox/image"
	"github.com/doorseal/doorseal/internal/sandbox/workspace"
)

func runtimeOf(tier string) (container.Runtime, error) {
	switch tier {
	case GVisor:
		return container.GVisor(), nil
	case Container:
		return container.Bubblewrap(), nil
	}
	return container.Runtime{}, fmt.Errorf("unknown tier %q: choose %s, %s or %s", tier, MicroVM, GVisor, Container)
}

// newContainer builds the walls of the gvisor and container tiers, which differ only in their runtime.
func newContainer(ctx context.Context, snapshot *workspace.Snapshot, tree *image.Tree, config Config) (walls, error) {
	c := container.Config{Snapshot: snapshot, Copy: config.copy, ReadOnly: plainFiles(snapshot.FS, config.ReadOnly), DiskBytes: int64(config.DiskMiB) << 20, CPUs: config.CPUs}
	var err error
	if c.Runtime, err = runtimeOf(config.Tier); err != nil {
		return nil, err
	}
	if c.Program, err = c.Runtime.Find(); err != nil {
		return nil, err
	}
	if err := checkOutside(snapshot.Dir, c.Program); err != nil {
		return nil, err
	}
	if c.Cache, err = openCache(); err != nil {
		return nil, err
	}
	if err := tree.AddInit(config.Init); err != nil {
		return nil, err
	}
	if c.Root, err = tree.Folder(ctx, c.Cache); err != nil {
		return nil, fmt.Errorf("building the root image: %w", err)
	}
	group, err := newGroup(config)
	if err != nil {
		_ = c.Root.Close()
		return nil, err
	}
	c.Attr = group.Attr()
	return grouped{container.New(c), group}, nil
}

func diagnoseContainer(config Config) []Check {
	runtime, err := runtimeOf(config.Tier)
	if err != nil {
		return []Check{{Name: "tier", Err: err}}
	}
	program := Check{Name: "runtime"}
	if program.Found, program.Err = runtime.Find(); program.Err != nil {
		return []Check{program}
	}
	checks := []Check{program, {Name: "host", Found: "it starts a container", Err: runtime.CheckHost(program.Found)}}
	if place, err := cgroup.Find(); err == nil {
		checks = append(checks, Check{Name: "cgroup", Found: place.Dir})
	}
	return checks
}
