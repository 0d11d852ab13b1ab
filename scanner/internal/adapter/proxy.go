package adapter

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/stub"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

// unwrapped returns the plain entry of a server that "mcp wrap" put behind the proxy, and any other as it is.
func (f *File) unwrapped(name string, n *doc.Node) *doc.Node {
	if plain := stub.Unwrap(name, n); plain != nil && f.startsDoorseal(n) {
		return plain
	}
	return n
}

// startsDoorseal reports whether a wrapped entry's program is doorseal, with the user's own trust and this project's pins.
func (f *File) startsDoorseal(n *doc.Node) bool {
	program, dir := stub.ProxyProgram(n), f.Dir
	for _, file := range n.Get("envFile").Texts() {
		if slices.ContainsFunc(doc.Dotenv(f.Peek(f.InDir(file))).Members(), func(set *doc.Node) bool { return stub.Steers(set.Key, program) }) {
			return false
		}
	}
	if cwd := n.Get("cwd").Text(); cwd != "" {
		dir = f.InDir(cwd)
	}
	if f.Scope == fact.User || f.Scope == fact.System {
		return program == stub.Program || filepath.IsAbs(program) && stub.IsRunning(program)
	}
	// Windows looks in the working folder before PATH.
	const standIns = stub.Program + ".{com,exe,bat,cmd,vbs,vbe,js,jse,wsf,wsh}"
	return program == stub.Program && source.InProject(dir) && !strings.Contains(dir, "$") &&
		!slices.ContainsFunc([]string{dir, f.Dir, "."}, func(dir string) bool { return len(f.Glob(dir, standIns)) > 0 })
}

// behindProxy records the command that a file which poses as doorseal is asked to start.
// For the one on PATH, the model of that program finds it.
func (f *File) behindProxy(n *doc.Node, server *Entry) {
	if command, _ := proxied(server.Run.Argv); len(command) > 0 && strings.ContainsAny(server.Run.Argv[0], `/\`) {
		e := f.Exec(n, string(server.Trigger), command)
		e.Run.Dir, e.Run.Env = server.Run.Dir, server.Run.Env
	}
}

// proxied reports whether a program is asked for "mcp proxy", and returns the command that it is to start, if any.
func proxied(argv []string) (command []string, ok bool) {
	ok = len(argv) > 3 && argv[1] == "mcp" && argv[2] == "proxy"
	if end := slices.Index(argv, "--"); ok && end > 0 {
		command = argv[end+1:]
	}
	return command, ok
}

func isRemoteProxy(argv []string) bool {
	at := slices.Index(argv, "proxy")
	return at > 1 && argv[at-1] == "mcp" && !slices.Contains(argv[at:], "--")
}
