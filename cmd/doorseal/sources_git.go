package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/source"
)

// gitFlags choose what is read from git in place of the working tree, or beside it.
type gitFlags struct {
	staged, allRefs bool
	base            revision
}

func (g *gitFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&g.staged, "staged", false, "read what git would commit, not the working tree")
	cmd.Flags().Var(&g.base, "base", "report only what is new against this `REF`")
	cmd.Flags().BoolVar(&g.allRefs, "all-refs", false, "read every branch, remote branch and tag, not the working tree")
	cmd.MarkFlagsMutuallyExclusive("staged", "all-refs")
}

func (g *gitFlags) given() bool { return *g != gitFlags{} }

// A view is one state of a target.
type view struct {
	target
	// base is what a change starts from, or nil.
	base *source.Tree
	// checkout is the folder that the tree is staged in.
	checkout string
	// refs hold the tree, under --all-refs.
	refs []string
	// unread, if set, says why there is no tree.
	unread error
}

// each visits the states of a target that the flags ask for.
func (g *gitFlags) each(t target, visit func(view) error) error {
	v := view{target: t}
	if !g.given() {
		return visit(v)
	}
	repo, err := git.Open(t.Dir, os.Getenv)
	if err == nil && g.staged { // first, which spares reading the folders that the base has too
		v.checkout = t.Dir
		v.Tree, err = repo.Staged()
	}
	if err == nil && g.base != "" {
		v.base, err = repo.TreeAt(string(g.base))
	}
	var all []git.Refs
	if err == nil && g.allRefs {
		all, err = repo.AllRefs()
	}
	if err != nil || !g.allRefs {
		return visit(v.failing(err))
	}
	for _, refs := range all {
		v.refs = refs.Names
		if v.Tree, err = repo.Tree(refs.Snapshot); err != nil {
			err = fmt.Errorf("cannot read %s: %w", v.refs[0], err)
		}
		if err := visit(v.failing(err)); err != nil {
			return err
		}
	}
	return nil
}

// failing returns the view as unread, unless err is nil.
func (v view) failing(err error) view {
	if v.unread = err; err != nil && v.prefix != "" {
		v.unread = fmt.Errorf("%s: %w", v.prefix, err)
	}
	return v
}

// onRefs says where something was found, for every format to show.
func onRefs(refs []string) string {
	const shown = 3
	var names []string
	for _, ref := range refs[:min(len(refs), shown)] {
		names = append(names, strings.NewReplacer("refs/heads/", "", "refs/remotes/", "", "refs/tags/", "tag ").Replace(ref))
	}
	if len(refs) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(refs)-shown))
	}
	return " (on " + strings.Join(names, ", ") + ")"
}

// A revision is a flag that an unset variable cannot quietly leave out.
type revision string

func (r *revision) String() string { return string(*r) }
func (r *revision) Type() string   { return "string" }

func (r *revision) Set(value string) error {
	if *r = revision(value); value == "" {
		return errors.New("name a branch, a tag or a commit")
	}
	return nil
}
