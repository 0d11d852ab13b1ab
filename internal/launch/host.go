package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
)

// runOnHost starts a command with no sandbox. Where the system allows, the command takes this
// process's place, and with it the terminal, the signals and the exit status.
func runOnHost(args []string) (int, error) {
	path, err := exec.LookPath(args[0])
	if err != nil {
		return 0, err
	}
	if runtime.GOOS != "windows" {
		return 0, fmt.Errorf("starting %s: %w", path, syscall.Exec(path, args, os.Environ()))
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // the console sends Ctrl-C to the command too
	command := exec.Command(path, args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}
