package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/scanner"
	"github.com/doorseal/doorseal/scanner/source"
)

// openPart opens a project's folder, or else a part of a project: one file, or a tool's folder such as .claude.
// A part's tree is the home if a tool reads it there, else its repository, else the folder that it configures.
func openPart(name string) (*source.Tree, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(abs)
	if err != nil || info.IsDir() && !strings.HasPrefix(filepath.Base(abs), ".") {
		return source.Open(name)
	}
	if home, err := source.OpenHome(os.Getenv); err == nil {
		home.Only = home.Join("~", filepath.ToSlash(abs))
		if _, ok := scanner.Internal.Configures(home, home.Only); ok {
			return home, nil
		}
	}
	root := filepath.VolumeName(abs) + string(filepath.Separator)
	disk, err := source.Open(root)
	if err != nil {
		return nil, err
	}
	dir, ok := scanner.Internal.Configures(disk, filepath.ToSlash(abs[len(root):]))
	if !ok && info.IsDir() {
		return source.Open(name)
	}
	if !ok {
		return nil, hint.With(fmt.Errorf("no tool that doorseal knows reads %s as its config", name),
			"a file is known by its path, such as .claude/settings.json; a script is read with the folder whose config runs it")
	}
	top := disk.HostPath(dir)
	for at := dir; at != "."; at = source.Dir(at) {
		if _, _, err := disk.Resolve(source.Child(at, ".git")); err == nil {
			top = disk.HostPath(at)
			break
		}
	}
	tree, err := source.Open(top)
	if err != nil {
		return nil, err
	}
	only, err := filepath.Rel(top, abs)
	tree.Only = filepath.ToSlash(only)
	return tree, err
}

// fromHere names a folder as seen from the working one.
func fromHere(dir string) string {
	if here, err := source.Open("."); err == nil {
		if relative, err := filepath.Rel(here.Dir, dir); err == nil {
			return filepath.ToSlash(relative)
		}
	}
	return ""
}
