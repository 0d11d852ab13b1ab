package main

import (
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/progress"
	"github.com/doorseal/doorseal/internal/source"
)

// sourceFlags choose what is read.
type sourceFlags struct {
	home  bool
	git   gitFlags
	shard shard
}

func (s *sourceFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.home, "home", false, "read this user's agent config, caches and start-up files; with no PATH, only those")
}

// A target is one tree to read.
type target struct {
	*source.Tree
	// prefix tells its paths from those of the other targets.
	prefix string
}

// open returns a target for each path, which defaults to the working folder.
func (s *sourceFlags) open(paths []string) ([]target, error) {
	var targets []target
	err := s.each(paths, func(v view) error {
		targets = append(targets, v.target)
		return v.unread
	})
	if err != nil {
		return nil, err
	}
	return targets, nil
}

// reading shows at a terminal how much of its trees a slow command has read.
func reading() *progress.Meter {
	return progress.Start(os.Stderr, "reading folders and files", progress.Items, 0)
}

// each visits every view of every target, and lets go of each before the next.
func (s *sourceFlags) each(paths []string, visitView func(view) error) error {
	meter := reading()
	defer meter.Stop()
	visit := func(v view) error {
		if v.Tree != nil {
			v.Count = meter.Add
		}
		return visitView(v)
	}
	if len(paths) == 0 && (!s.home || s.git.given()) {
		paths = []string{"."}
	}
	for _, dir := range paths {
		if !s.shard.holds(dir) {
			continue
		}
		var t target
		var err error
		if len(paths) > 1 {
			t.prefix = filepath.ToSlash(dir)
		}
		if t.Tree, err = source.Open(dir); err != nil {
			err = visit(view{target: t, unread: err})
		} else {
			err = s.git.each(t, visit)
		}
		if err != nil {
			return err
		}
	}
	if !s.home {
		return nil
	}
	tree, err := source.OpenHome(os.Getenv)
	return visit(view{target: target{Tree: tree}, unread: err})
}

// name returns how a report names one of the target's files.
func (t target) name(file string) string {
	if t.prefix == "" || !source.InProject(file) {
		return file
	}
	return path.Join(t.prefix, file)
}

// rename gives the target's facts the paths that a report shows.
func (t target) rename(facts []fact.Fact) {
	for i := range facts {
		facts[i].Path = t.name(facts[i].Path)
	}
}
