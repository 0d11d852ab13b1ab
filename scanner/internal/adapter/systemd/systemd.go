// Package systemd reads systemd's units.
package systemd

import (
	"fmt"
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

const units = "{~/.config/systemd/user,~/.local/share/systemd/user,/etc/systemd/system,/etc/systemd/user}"

// Adapter describes systemd.
var Adapter = adapter.Adapter{Tool: "systemd", Title: "systemd", Ignores: isAlias, Files: adapter.Files{
	units + "/{*.service,*.socket,*.timer,*.path}":                 read,
	units + "/{*.d/*.conf,*.wants/*.service,*.requires/*.service}": read,
	"~/.config/environment.d/*.conf":                               adapter.Document("INI", doc.INI, adapter.Env),
}}

// isAlias knows the links that enable a unit which is read under its own name, or is the system's.
func isAlias(tree *source.Tree, name string) bool {
	resolved, _, _ := tree.Resolve(name)
	own, _, _ := tree.Resolve(tree.Join(source.Dir(name), "../"+path.Base(name)))
	return adapter.ComesWithSystem(tree, name) || resolved == own
}

func read(f *adapter.File) { adapter.Document("INI", parse, unit)(f) }

// parse joins continued lines, around any comments between them. The text keeps its length, so that offsets hold.
func parse(src string) ([]doc.Reading, error) {
	var joined strings.Builder
	for line := range strings.Lines(src) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, ";") {
			line = strings.Repeat(" ", len(line))
		} else if strings.HasSuffix(trimmed, `\`) {
			start := line[:strings.LastIndexByte(line, '\\')]
			line = start + strings.Repeat(" ", len(line)-len(start))
		}
		joined.WriteString(line)
	}
	return doc.INI(joined.String())
}

func unit(f *adapter.File, root *doc.Node) {
	file := path.Base(f.Path)
	if fspath.Ext(file) == ".conf" {
		file = strings.TrimSuffix(path.Base(source.Dir(f.Path)), ".d")
	}
	name := strings.TrimSuffix(file, path.Ext(file))
	for _, section := range root.Members() {
		if section.Key == "Timer" || section.Key == "Path" {
			adapter.Setting(f, section)
		}
		env := environment(section)
		for _, n := range section.Members() {
			if !text.MatchAny("execstart* execstop* execreload* execcondition", strings.ToLower(n.Key)) || n.Value == "" {
				continue
			}
			e := f.Command(n, "service "+name, strings.TrimLeft(n.Value, "@-:+!|")).AsService(name)
			e.Run.Code, e.Run.Env = expand(e.Run.Code), env
			e.Run.Dir = expand(strings.TrimPrefix(section.Get("WorkingDirectory").Text(), "-"))
			e.Cover(fmt.Sprint(env, e.Run.Dir, section.Get("EnvironmentFile").Text()))
		}
	}
}

func environment(section *doc.Node) map[string]string {
	env := map[string]string{}
	for _, n := range section.Members() {
		if n.Key != "Environment" {
			continue
		}
		quoted := false
		for _, pair := range strings.FieldsFunc(n.Value, func(r rune) bool {
			quoted = quoted != (r == '"')
			return r == ' ' && !quoted
		}) {
			name, value, _ := strings.Cut(strings.ReplaceAll(pair, `"`, ""), "=")
			env[name] = expand(value)
		}
	}
	return env
}

// expand fills in specifiers. The home is spelled out, as it may stand within quotes.
func expand(s string) string {
	return strings.NewReplacer("%%", "%", "$$", "$", "%h", flow.HomeDir, "%E", flow.HomeDir+"/.config", "%C", flow.HomeDir+"/.cache",
		"%S", flow.HomeDir+"/.local/state", "%D", flow.HomeDir+"/.local/share", "%T", "/tmp", "%V", "/var/tmp", "%t", "/run", "%u", "user").Replace(s)
}
