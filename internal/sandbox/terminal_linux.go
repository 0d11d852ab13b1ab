package sandbox

import (
	"context"
	"os"
	"syscall"

	"github.com/doorseal/doorseal/internal/sandbox/terminal"
	"github.com/doorseal/doorseal/internal/sandbox/wire"
)

// attach gives a command a terminal if its input and output are the user's. detach returns the
// user's terminal to how it was.
func attach(ctx context.Context, command *Command) (detach func(), err error) {
	if !terminal.Is(command.Stdin) || !terminal.Is(command.Stdout) {
		return func() {}, nil
	}
	user, err := terminal.Open(command.Stdin.(*os.File), command.Stdout.(*os.File))
	if err != nil {
		return nil, err
	}
	command.Stdin = user
	command.terminal = &wire.Terminal{Size: user.Size(), Stderr: terminal.Is(command.Stderr)}
	// The command may end at any time, and Wait reports a lost guest, so errors are dropped here.
	command.started = func(process *wire.Process) {
		go func() {
			for range user.Resized() {
				_ = process.Resize(user.Size())
			}
		}()
		process.Stopped = func() {
			// A suspended doorseal could not keep a time limit.
			if _, limited := ctx.Deadline(); !limited {
				_ = user.Suspend()
			}
			_ = process.Resize(user.Size())
			_ = process.Signal(int(syscall.SIGCONT))
		}
	}
	return func() { _ = user.Close() }, nil
}
