package testenv

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var directive = regexp.MustCompile(`«(?:(\d+)\*)?("(?:[^"\\]|\\.)*")»`)

// Expand replaces each «"text"» or «N*"text"» with the Go string, N times over.
// That keeps invisible characters and huge payloads readable in a fixture.
func Expand(t testing.TB, data []byte) []byte {
	t.Helper()
	return directive.ReplaceAllFunc(data, func(match []byte) []byte {
		parts := directive.FindSubmatch(match)
		s, err := strconv.Unquote(string(parts[2]))
		if err != nil {
			t.Fatalf("%s: %v", match, err)
		}
		count, err := strconv.Atoi(string(parts[1]))
		if err != nil {
			count = 1
		}
		return []byte(strings.Repeat(s, count))
	})
}

// Unpack writes a fixture's files, expanded, to three new folders. A name that
// starts with "~/" is in the home, one with "/" on the system, and any other in
// the project. "name -> target" is a symbolic link. Files are executable.
func Unpack(t testing.TB, files []txtar.File) (project, home, system string) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	project, home, system = filepath.Join(root, "project"), filepath.Join(root, "home"), filepath.Join(root, "system")
	for _, dir := range []string{project, home, system} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range files {
		name, target, isLink := strings.Cut(file.Name, " -> ")
		path := filepath.Join(project, name)
		if strings.HasPrefix(name, "~/") {
			path = filepath.Join(home, name[2:])
		} else if strings.HasPrefix(name, "/") {
			path = filepath.Join(system, name)
		}
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, Expand(t, file.Data), 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return project, home, system
}
