// Package cron reads crontabs, where this user may read them.
package cron

import (
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

// Adapter describes cron.
var Adapter = adapter.Adapter{Tool: "cron", Title: "cron", Ignores: adapter.ComesWithSystem, Files: adapter.Files{
	"/{var/spool/cron,var/spool/cron/crontabs,var/spool/cron/tabs,usr/lib/cron/tabs}/*": table(false),
	"/etc/{crontab,cron.d/*}": table(true),
	"/etc/{cron.{hourly,daily,weekly,monthly}/*,rc.local}": func(f *adapter.File) {
		if name := path.Base(f.Path); !strings.HasPrefix(name, ".") {
			f.Code("job "+name, "").AsService(name)
		}
	},
}}

// table reads a crontab. The system's have a user's name before each command.
func table(namesUser bool) adapter.Reader {
	return func(f *adapter.File) {
		env := map[string]string{}
		for offset, line := range doc.Lines(f.Text, "#") {
			if name, value, assigns := strings.Cut(line, "="); assigns && len(strings.Fields(name)) == 1 {
				env = maps.Clone(env)
				env[strings.TrimSpace(name)] = doc.Unquote(value)
				continue
			}
			skip := 5
			if line[0] == '@' {
				skip = 1
			}
			if namesUser {
				skip++
			}
			for ; skip > 0; skip-- {
				line = strings.TrimSpace(line[strings.IndexAny(line+" ", " \t"):])
			}
			if line != "" {
				e := f.Line(offset, "cron job", line).AsService(path.Base(f.Path)).Cover(fmt.Sprint(env))
				e.Run.Code, e.Run.Env = command(line), env
				if !namesUser {
					e.Depth = adapter.Full
				}
			}
		}
	}
}

// command respells a job for the shell: what follows a bare "%" is the command's input.
func command(line string) string {
	line, input, piped := strings.Cut(strings.ReplaceAll(line, `\%`, "\x00"), "%")
	if piped {
		line += " <<'CRON'\n" + strings.ReplaceAll(input, "%", "\n") + "\nCRON"
	}
	return strings.ReplaceAll(line, "\x00", "%")
}
