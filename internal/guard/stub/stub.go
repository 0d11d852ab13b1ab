// Package stub is the command that "hook install" gives an agent. The scanner knows it
// too, so that it is neither a finding nor drift, and its form has to stay recognised.
package stub

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Program returns the path by which to start this doorseal. The one on PATH is
// preferred, as a package manager keeps it through upgrades.
func Program() (string, error) {
	if path, err := exec.LookPath("doorseal"); err == nil && filepath.IsAbs(path) && IsRunning(path) {
		return path, nil
	}
	return os.Executable()
}

// IsRunning reports whether a path leads to this very doorseal.
func IsRunning(path string) bool {
	self, _ := os.Executable() // without it, the next step fails
	running, err := os.Stat(self)
	named, namedErr := os.Stat(path)
	return err == nil && namedErr == nil && os.SameFile(running, named)
}

// Command returns the line that runs the guard. The path is absolute, as a project can set PATH.
func Command(program, agent string) string {
	program = filepath.ToSlash(program)
	if strings.Trim(strings.ToLower(program), "abcdefghijklmnopqrstuvwxyz0123456789/:._-") != "" {
		program = "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
	}
	return program + " guard " + agent
}

// ProgramOf returns the program in a line of the form that [Command] gives, or "".
func ProgramOf(line string) string {
	at := strings.LastIndex(line, " guard ")
	if at < 0 {
		return ""
	}
	program, agent := line[:at], line[at+len(" guard "):]
	if len(program) > 1 && program[0] == '\'' {
		program = strings.ReplaceAll(program[1:len(program)-1], `'\''`, "'")
	}
	if !filepath.IsAbs(program) || strings.Trim(agent, "abcdefghijklmnopqrstuvwxyz") != "" || Command(program, agent) != line {
		return ""
	}
	return program
}

// IsOwn reports whether a line runs the guard of this very doorseal. Any program could take the name.
func IsOwn(line string) bool {
	program := ProgramOf(line)
	return program != "" && IsRunning(program)
}
