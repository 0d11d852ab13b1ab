// Package sourcetest makes trees from fixtures.
package sourcetest

import (
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/vfs"
	"github.com/doorseal/doorseal/scanner/source"
)

// Tree unpacks files as [testenv.Unpack] does. The home is scanned if any file
// is in it or on the system. A file named "$NAME" sets that variable.
func Tree(t testing.TB, files []txtar.File) *source.Tree {
	t.Helper()
	project, home, system := testenv.Unpack(t, files)
	return &source.Tree{
		Project: vfs.Folder(project), Dir: project, Home: home, SystemRoot: system,
		WithHome: slices.ContainsFunc(files, func(f txtar.File) bool { return !source.InProject(f.Name) }),
		Getenv: func(name string) string {
			if i := slices.IndexFunc(files, func(f txtar.File) bool { return f.Name == "$"+name }); i >= 0 {
				return strings.TrimSpace(string(files[i].Data))
			}
			return ""
		},
	}
}
