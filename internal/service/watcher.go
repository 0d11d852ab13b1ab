package service

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/hint"
)

// Watcher returns the command that has this program watch some paths, or with none the home, with more flags.
func Watcher(paths []string, home bool, flags []string) (command Command, err error) {
	command.Args = []string{"watch"}
	for _, path := range paths {
		if path, err = filepath.Abs(path); err != nil {
			return command, err
		}
		command.Args = append(command.Args, path)
	}
	if home || len(paths) == 0 {
		command.Args = append(command.Args, "--home")
	}
	command.Args = append(command.Args, flags...)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		if dir := os.Getenv(name); filepath.IsAbs(dir) {
			command.Env = append(command.Env, name+"="+dir) // or it would trust other signers than this shell does
		}
	}
	command.Program, err = lastingPath()
	return command, err
}

// lastingPath returns where this program is, unless that is a place for temporary files.
func lastingPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	in := func(dir string) bool {
		return strings.HasPrefix(program, filepath.Clean(dir)+string(filepath.Separator))
	}
	if home, _ := os.UserHomeDir(); slices.ContainsFunc([]string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"}, func(temp string) bool {
		return in(temp) && (!in(home) || len(home) <= len(temp))
	}) {
		return "", hint.With(fmt.Errorf("%s is in a folder for temporary files, where anything could replace it", program),
			"copy it to ~/.local/bin or /usr/local/bin, and run that copy")
	}
	return program, nil
}
