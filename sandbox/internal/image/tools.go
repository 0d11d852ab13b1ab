//go:build linux

package image

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/workspace/filter"
)

// AddTool adds a program with the rest of its toolchain, or a whole folder given by its absolute path.
func (t *Tree) AddTool(name string) error {
	if info, err := os.Stat(name); err == nil && info.IsDir() && filepath.IsAbs(name) {
		return t.addFolder(name)
	}
	if err := t.AddProgram(name); err != nil {
		return err
	}
	program, err := filepath.EvalSymlinks(t.lookPath(name))
	if err != nil || t.inWorkspace(program) {
		return err
	}
	companions, patterns := toolchain(filepath.Base(name))
	for companion := range strings.FieldsSeq(companions) {
		_ = t.AddProgram(companion) // not every installation has them all
	}
	prefix := filepath.Dir(filepath.Dir(program))
	for pattern := range strings.FieldsSeq(patterns) {
		matches, _ := filepath.Glob(filepath.Join(prefix, pattern))
		for _, match := range matches {
			if err := t.addFolder(match); err != nil {
				return fmt.Errorf("adding %s: %w", name, err)
			}
		}
	}
	return nil
}

// addFilter adds what one of git's filters starts. Without it the filter fails inside, and git says so.
// Of the host's programs a project's own config gets only those that are installed, or in PATH.
func (t *Tree) addFilter(need filter.Need) {
	if need.Script {
		if info, err := t.stat(need.Name); err == nil && info.Mode().IsRegular() && need.Users && !t.inWorkspace(need.Name) {
			_, _ = t.AddHost(need.Name)
		}
		return
	}
	path := t.lookPath(need.Name)
	resolved, err := filepath.EvalSymlinks(path)
	if path != "" && err == nil && (need.Users || t.inWorkspace(resolved) || isInstalled(resolved) ||
		!t.inWorkspace(path) && slices.Contains(t.path, filepath.Dir(path))) {
		_ = t.addProgram(path, !need.Users)
	}
}

// toolchain names the programs that come with a tool, and the files that it needs, as patterns from
// the folder above its bin.
func toolchain(tool string) (companions, patterns string) {
	switch tool {
	case "node":
		return "npm npx", ""
	case "python", "python3":
		return "python python3 pip pip3", "lib/python3*/site-packages/pip lib/python3/dist-packages/pip share/python-wheels"
	case "go":
		return "gofmt", "VERSION go.env pkg/tool pkg/include src lib/time"
	case "cc", "gcc", "g++":
		return "cc gcc g++ c++ as ld ar make",
			"include lib/gcc libexec/gcc lib*/*crt*.o lib/*/*crt*.o lib*/lib[cm].so lib/*/lib[cm].so lib*/libc_nonshared.a " +
				"lib/*/libc_nonshared.a lib/*/libpthread.a lib/*/libmvec.so.1 lib/*/libgcc_s.so.1 lib/*/libstdc++.so.6"
	}
	return "", ""
}
