// Package interrupt turns the signals that end a program into the end of a context.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A Signal is the cause of a context's end.
type Signal syscall.Signal

func (s Signal) Error() string { return syscall.Signal(s).String() }

// Context returns a context that the first signal ends. A second one ends the program, unless it is SIGHUP: a
// closed terminal sends that more than once.
func Context(parent context.Context) (ctx context.Context, stop func()) {
	return WithGrace(parent, 0)
}

// WithGrace is like [Context], but ignores all signals for a grace period after the first.
func WithGrace(parent context.Context, grace time.Duration) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals, hangups := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(hangups, syscall.SIGHUP)
	}
	go func() {
		var received os.Signal
		select {
		case received = <-signals:
		case received = <-hangups:
		case <-ctx.Done():
			return
		}
		time.AfterFunc(grace, func() { signal.Stop(signals) })
		cancel(Signal(received.(syscall.Signal)))
	}()
	return ctx, func() {
		signal.Stop(signals)
		signal.Stop(hangups)
		cancel(nil)
	}
}
