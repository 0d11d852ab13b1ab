package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/advisory/audit"
	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/source"
)

// vulnsFlag asks for the audit of a project's own dependencies.
type vulnsFlag bool

func (v *vulnsFlag) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar((*bool)(v), "vulns", false, "also audit the project's dependencies for known vulnerabilities, offline")
}

// with adds the audit to the options, if it is asked for.
func (v vulnsFlag) with(options gate.Options, sources *sourceFlags, paths []string) (gate.Options, error) {
	if !v {
		return options, nil
	}
	if len(paths) == 0 && sources.home && !sources.git.given() {
		return options, hint.With(errors.New("--vulns audits a project, and --home alone reads none"), "name the project's folder too")
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	index, err := advisory.Open()
	if err != nil {
		return options, err
	}
	defer index.Close()
	if index.Digest() == "" {
		return options, hint.With(errors.New("--vulns needs advisories, and there are none"), `get them with "doorseal db update" or "doorseal db import"`)
	}
	program, err := audit.Program(paths)
	options.Audit = func(ctx context.Context, tree *source.Tree) ([]fact.Fact, []fact.File, error) {
		return audit.Tree(ctx, program, tree)
	}
	return options, err
}
