// Package git reads a repository's files directly. It never starts git and never
// reads git's config, either of which would let a suspect repository run a command.
package git

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/doorseal/doorseal/internal/source"
)

// A Repo is the repository around a project's folder. Names are relative to that
// folder. It caches, so find it anew for each scan, and use it from one goroutine.
type Repo struct {
	// root is the top of the working tree, and prefix leads from there to the project.
	root, prefix string
	// gitDir holds HEAD and the index. In a linked worktree, commonDir holds the rest.
	gitDir, commonDir string

	tracked  func() (map[string]bool, error)
	storage  func() *filesystem.Storage
	patterns map[string][]pattern
}

// Find returns the repository that holds dir, or nil.
func Find(dir string) *Repo {
	if dir == "" {
		return nil
	}
	for root := dir; ; root = filepath.Dir(root) {
		gitDir := filepath.Join(root, ".git")
		if info, err := os.Stat(gitDir); err == nil {
			if !info.IsDir() {
				gitDir = beside(root, strings.TrimPrefix(readText(gitDir), "gitdir:"))
			}
			prefix, _ := filepath.Rel(root, dir) // root is above dir
			r := &Repo{root: root, prefix: filepath.ToSlash(prefix), gitDir: gitDir, patterns: map[string][]pattern{}}
			r.commonDir = beside(gitDir, readText(filepath.Join(gitDir, "commondir")))
			r.tracked, r.storage = sync.OnceValues(r.readIndex), sync.OnceValue(r.openStorage)
			return r
		}
		if root == filepath.Dir(root) {
			return nil
		}
	}
}

// full returns a name as git has it, from the top of the working tree.
func (r *Repo) full(name string) string { return path.Join(r.prefix, name) }

// beside resolves a path that one of git's files holds.
func beside(dir, target string) string {
	if target = filepath.FromSlash(strings.TrimSpace(target)); filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

// readFile reads a regular file of bounded size.
func readFile(name string) ([]byte, error) {
	file, err := (&source.Tree{Project: source.Folder(filepath.Dir(name))}).Read(filepath.Base(name))
	if err != nil {
		return nil, err
	}
	return file.Data, nil
}

// readText is for files whose absence means the same as emptiness.
func readText(name string) string {
	data, _ := readFile(name)
	return string(data)
}
