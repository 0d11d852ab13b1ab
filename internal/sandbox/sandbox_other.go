//go:build !linux

package sandbox

import (
	"context"
	"fmt"
	"runtime"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/sandbox/parts"
	"github.com/doorseal/doorseal/internal/sandbox/probe"
	"github.com/doorseal/doorseal/internal/sandbox/workspace"
)

func errUnsupported() error {
	return hint.With(fmt.Errorf("the sandbox is not supported on %s, only on Linux", runtime.GOOS),
		`run doorseal in a Linux VM or WSL 2, or gate the project and run with no sandbox: "--tier none"`)
}

// Snapshot fails, as no sandbox could use it here.
func Snapshot(context.Context, string, ...string) (*workspace.Snapshot, error) {
	return nil, errUnsupported()
}

// Guest fails: a guest runs Linux.
func Guest([]string) (int, error) { return 0, errUnsupported() }

// Probe fails, as there is no sandbox to look from.
func Probe(context.Context, Config) (*probe.Report, error) { return nil, errUnsupported() }

type plannedRoot struct{}

// PlanAhead has nothing to plan.
func PlanAhead(_ context.Context, _ string, config Config) Config { return config }

func (c Config) forHost() Config { return c }

func tierGaps(Config) []Gap { return nil }

func attach(context.Context, *Command) (func(), error) { return nil, errUnsupported() }

// Diagnose reports that this system has no sandbox.
func Diagnose(Config) []Check { return []Check{{Name: "system", Err: errUnsupported()}} }

// Parts fails, as no sandbox could use them here.
func Parts(Config, parts.Source, parts.Source) ([]parts.Part, error) { return nil, errUnsupported() }

func prepare(context.Context, *workspace.Snapshot, Config) (*Sandbox, error) {
	return nil, errUnsupported()
}
