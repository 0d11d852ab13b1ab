package main

import (
	"os"
	"path"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/fact"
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
	if len(paths) == 0 && (!s.home || s.git.given()) {
		paths = []string{"."}
	}
	for _, dir := range paths {
		if !s.shard.holds(dir) {
			continue
		}
		tree, err := source.Open(dir)
		if err != nil {
			return nil, err
		}
		targets = append(targets, target{Tree: tree})
		if len(paths) > 1 {
			targets[len(targets)-1].prefix = filepath.ToSlash(dir)
		}
	}
	if s.home {
		tree, err := source.OpenHome(os.Getenv)
		if err != nil {
			return nil, err
		}
		targets = append(targets, target{Tree: tree})
	}
	return targets, nil
}

// each visits every view of every target, and lets go of each before the next.
func (s *sourceFlags) each(paths []string, visit func(view) error) error {
	targets, err := s.open(paths)
	for i := 0; err == nil && i < len(targets); i++ {
		err, targets[i] = s.git.each(targets[i], visit), target{}
	}
	return err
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
