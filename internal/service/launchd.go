package service

import (
	"path/filepath"
	"strings"

	"howett.net/plist"
)

func launchd(home, uid string) *Service {
	const label = "io.github.doorseal.watch"
	file := filepath.Join(home, "Library", "LaunchAgents", label+".plist")
	return &Service{
		File:  file,
		start: [][]string{{"/bin/launchctl", "bootstrap", "gui/" + uid, file}},
		stop:  [][]string{{"/bin/launchctl", "bootout", "gui/" + uid, file}},
		define: func(c Command) ([]byte, error) {
			env := map[string]string{}
			for _, pair := range c.Env {
				name, value, _ := strings.Cut(pair, "=")
				env[name] = value
			}
			return plist.MarshalIndent(map[string]any{
				"Label": label, "ProgramArguments": append([]string{c.Program}, c.Args...), "EnvironmentVariables": env,
				"RunAtLoad": true, "KeepAlive": true,
			}, plist.XMLFormat, "\t")
		},
	}
}
