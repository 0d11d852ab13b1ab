package service

import (
	"fmt"
	"path/filepath"
	"strings"
)

const unit = `# Written by "doorseal service install".
[Unit]
Description=doorseal watcher
StartLimitIntervalSec=0

[Service]
ExecStart=%s
%sRestart=always
RestartSec=5
NoNewPrivileges=yes

[Install]
WantedBy=default.target
`

func systemd(home, config string) *Service {
	const name = "doorseal.service"
	dir := filepath.Join(config, "systemd", "user")
	return &Service{
		File: filepath.Join(dir, name), link: filepath.Join(dir, "default.target.wants", name),
		start:  [][]string{{"systemctl", "--user", "daemon-reload"}, {"systemctl", "--user", "start", name}},
		stop:   [][]string{{"systemctl", "--user", "stop", name}},
		define: func(c Command) ([]byte, error) { return defineUnit(c, home) },
	}
}

func defineUnit(c Command, home string) ([]byte, error) {
	if strings.ContainsAny(c.Program, `"'\`) {
		return nil, fmt.Errorf("systemd cannot start %s, whose path holds a quote or a backslash", c.Program)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace
	line := `"` + escape(c.Program) + `"`
	if below, ok := strings.CutPrefix(c.Program, filepath.Clean(home)+"/"); ok {
		line = `"%h/` + escape(below) + `"`
	}
	for _, arg := range c.Args {
		line += ` "` + strings.ReplaceAll(escape(arg), "$", "$$") + `"`
	}
	var env strings.Builder
	for _, pair := range c.Env {
		env.WriteString(`Environment="` + escape(pair) + "\"\n")
	}
	return fmt.Appendf(nil, unit, line, env.String()), nil
}
