package mcp

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/scanner/fact"
)

// Placeholder stands for a secret in a sandbox. Most servers list their tools without trying theirs.
const Placeholder = "doorseal-placeholder"

// A Place is where a client would start a server.
type Place struct{ Project, Home string }

// A Command is a launch with its variables filled in.
type Command struct {
	Argv, Env []string
	Dir       string
}

// Program returns the command's, as a name in PATH or an absolute path.
func (c Command) Program() string {
	if program := c.Argv[0]; filepath.IsAbs(program) || !strings.Contains(program, "/") {
		return program
	}
	return filepath.Join(c.Dir, c.Argv[0])
}

// Expand fills in ${NAME}, ${NAME:-default}, ${env:NAME} and {env:NAME}, and the
// editors' names for folders. What lookup does not know stays as it is written.
func (p Place) Expand(s string, lookup func(string) (string, bool)) string {
	return p.expand(s, func(name, fallback string, hasFallback bool) (string, bool) {
		if value, set := lookup(name); set && (value != "" || !hasFallback) {
			return value, true
		}
		return fallback, hasFallback
	})
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\$?\{env:|\$\{)([^}]*)\}`) })

func (p Place) expand(s string, variable func(name, fallback string, hasFallback bool) (string, bool)) string {
	return reference().ReplaceAllStringFunc(s, func(written string) string {
		name, fallback, hasFallback := strings.Cut(reference().FindStringSubmatch(written)[1], ":-")
		if folder, known := p.folders()[name]; known {
			return folder
		}
		if value, known := variable(name, fallback, hasFallback); known {
			return value
		}
		return written
	})
}

func (p Place) folders() map[string]string {
	return map[string]string{
		"workspaceFolder": p.Project, "workspaceRoot": p.Project, "CLAUDE_PROJECT_DIR": p.Project, "PWD": p.Project,
		"workspaceFolderBasename": filepath.Base(p.Project), "userHome": p.Home, "HOME": p.Home,
		"/": string(filepath.Separator), "pathSeparator": string(filepath.Separator),
	}
}

// Command returns what a client would start.
func (p Place) Command(launch *fact.Launch, lookup func(string) (string, bool)) Command {
	return p.command(launch, func(_, value string) string { return p.Expand(value, lookup) })
}

// CommandWithoutSecrets reads no variable of this machine, and leaves out the secrets
// that the entry spells. A variable that has a placeholder of its own gets that.
func (p Place) CommandWithoutSecrets(launch *fact.Launch, placeholders map[string]string) Command {
	return p.command(launch, func(name, value string) string {
		if placeholder, ok := placeholders[name]; ok {
			return placeholder
		}
		value = p.expand(value, func(name, fallback string, hasFallback bool) (string, bool) {
			if hasFallback && placeholders[name] == "" && !redact.SecretName(name) {
				return fallback, true
			}
			return cmp.Or(placeholders[name], Placeholder), true
		})
		if slices.ContainsFunc(slices.Collect(maps.Values(placeholders)), func(own string) bool { return strings.Contains(value, own) }) {
			return value
		}
		return strings.ReplaceAll(redact.Field(name, value), redact.Mask, Placeholder)
	})
}

// command has fill give each value, which comes with the name of its variable or flag, if it has one.
func (p Place) command(launch *fact.Launch, fill func(name, value string) string) Command {
	c := Command{Dir: fill("", launch.Dir)}
	if !filepath.IsAbs(c.Dir) {
		c.Dir = filepath.Join(p.Project, c.Dir)
	}
	flag := ""
	for _, arg := range launch.Argv {
		if name, value, assigns := strings.Cut(arg, "="); assigns && !strings.ContainsAny(name, " $:{/") {
			c.Argv, flag = append(c.Argv, name+"="+fill(strings.TrimLeft(name, "-"), value)), ""
		} else if strings.HasPrefix(arg, "-") {
			c.Argv, flag = append(c.Argv, fill("", arg)), strings.TrimLeft(arg, "-")
		} else {
			c.Argv, flag = append(c.Argv, fill(flag, arg)), ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		c.Env = append(c.Env, name+"="+fill(name, launch.Env[name]))
	}
	return c
}

// runnerOf returns the host's tools that a program needs in a sandbox, and the preset of the registry that it fetches from.
func runnerOf(program string) (tools []string, registry string) {
	switch filepath.Base(program) {
	case "npx", "npm", "pnpm", "pnpx", "yarn":
		return []string{"node"}, "@npm"
	case "bunx":
		return []string{"bun"}, "@npm"
	case "uvx", "uv":
		return []string{"uv", "python3"}, "@pypi"
	case "pipx":
		return []string{"python3"}, "@pypi"
	case "go":
		return []string{"go"}, "@go"
	}
	return nil, ""
}
