package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/report"
	"github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/sandbox/held"
	"github.com/doorseal/doorseal/internal/sandbox/wire"
	"github.com/doorseal/doorseal/internal/sandbox/workspace"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/stats"
)

// exitNotFound is the status that a shell gives for a program that it cannot find.
const exitNotFound = 127

// workFlags choose what goes into a sandbox, what comes back, and how that is told.
type workFlags struct {
	apply, format   choice
	copyIn, copyOut patterns
	json            events
}

func (w *workFlags) events() *events {
	if w.format.value != "json" {
		return nil
	}
	return &w.json
}

func (w *workFlags) register(cmd *cobra.Command) {
	w.apply = choice{"auto", []string{"auto", "ask", "never"}}
	cmd.Flags().Var(&w.apply, "apply", "when ordinary edits reach the project: auto, ask or never")
	w.format = choice{"text", []string{"text", "json"}}
	cmd.Flags().Var(&w.format, "format", "text, or json for a program to read: an event a line")
	cmd.Flags().Var(&w.copyIn, "copy-in", "let in the files such as .env that fit this `PATTERN`")
	cmd.Flags().Var(&w.copyOut, "copy-out", "also bring back the ignored files that fit this `PATTERN`")
}

// runAndBringBack runs the command, and then takes its work through the gate, however it ended.
func (f *runFlags) runAndBringBack(ctx context.Context, box *sandbox.Sandbox, snapshot *workspace.Snapshot, command sandbox.Command) (int, error) {
	work := held.New(snapshot.Dir, filepath.Base(command.Args[0]), f.work.copyOut.Patterns)
	defer work.Close()
	if err := box.Track(work.CopyOut); err != nil {
		return 0, err
	}
	if len(snapshot.Secrets) > 0 {
		fmt.Fprintln(os.Stderr, "doorseal: files that may hold credentials stayed out (see --copy-in):", report.Names(snapshot.Secrets))
	}
	if events := f.work.events(); events != nil {
		command.Stdout, command.Stderr = events.stream("stdout"), events.stream("stderr")
	}
	takeInput := func() io.Reader { return nil }
	if f.work.apply.value == "ask" && isTerminal(os.Stdin) {
		takeInput = func() io.Reader { return os.Stdin }
		if command.Stdout != os.Stdout || !isTerminal(os.Stdout) { // a command that has the terminal hands it back itself
			command.Stdin, takeInput = lend(command.Stdin)
		}
	}

	// A reader such as head that leaves early ends the command, and must not take the work with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	running, ended := context.WithCancel(ctx)
	var checkpoints sync.WaitGroup
	checkpoints.Go(func() { work.Checkpoint(running, box, snapshot.FS) })
	status, runErr := f.limits.run(ctx, box, command)
	if errors.Is(runErr, syscall.EPIPE) {
		runErr = sandbox.Interrupted(syscall.SIGPIPE)
	}
	if status == exitNotFound && f.image == "" {
		fmt.Fprintln(os.Stderr, "doorseal: hint: if a program was not found, add it to the sandbox with --with NAME")
	}
	ended()
	checkpoints.Wait()

	// The signal that ended the command must not end this too.
	const patience = 10 * time.Minute
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), patience, errors.New("the sandbox did not answer"))
	defer cancel()
	if err := work.Receive(ctx, box, snapshot.FS); err != nil {
		if err = fmt.Errorf("the work did not come back whole: %w", err); errors.Is(runErr, wire.ErrGone) {
			err = runErr // which has the console's last lines
		}
		if !work.Empty() {
			err = hint.With(err, fmt.Sprintf(`what did come back is held: see "doorseal held show %s"`, work.ID))
		}
		return 0, err
	}
	work.Finished = true
	if err := f.bringBack(context.WithoutCancel(ctx), work, takeInput()); err != nil {
		return 0, hint.With(err, fmt.Sprintf(`the work is held: see "doorseal held show %s"`, work.ID))
	}
	return status, runErr
}

// bringBack applies what --apply allows. Answers is nil where nobody can be asked.
func (f *runFlags) bringBack(ctx context.Context, work *held.Work, answers io.Reader) error {
	judge, style := gateFor(&f.policy), report.Style{Color: wantsColor(os.Stderr)}
	apply := f.work.apply.value == "auto"
	if !apply {
		if err := work.Plan(ctx, judge, held.Choice{}); err != nil {
			return err
		}
		if answers != nil && work.Count(held.Ready) > 0 {
			if err := report.Work(os.Stderr, work, style); err != nil {
				return err
			}
			apply = ask(answers, "apply", "Apply the changes that are ready?")
		}
	}
	if apply {
		if err := work.Land(ctx, judge, held.Choice{}); err != nil {
			return err
		}
	}
	if f.work.apply.value == "auto" {
		stats.Decided("apply", work.Count(held.Applied), len(work.Items())-work.Count(held.Applied))
	}
	kept, err := work.Save()
	return cmp.Or(err, report.WorkDone(os.Stderr, work, kept), f.work.events().work(work, kept))
}

// gateFor hands the gate to a package that must not know it.
func gateFor(policy *policyFlags) held.Gate {
	return func(ctx context.Context, before, after *source.Tree) ([]held.Objection, error) {
		found, err := gate.Objections(ctx, before, after, policy.with(gate.Options{}))
		objections := make([]held.Objection, len(found))
		for i, o := range found {
			objections[i] = held.Objection(o)
		}
		return objections, err
	}
}

// lend gives out input until takeBack is called. A read of a terminal cannot be called off, so
// without this the answer to a later question would go to a command that has ended.
func lend(input io.Reader) (lent io.Reader, takeBack func() io.Reader) {
	first, toFirst := io.Pipe()
	second, toSecond := io.Pipe()
	go func() {
		defer toSecond.Close()
		defer toFirst.Close()
		for buffer := make([]byte, 4096); ; {
			n, err := input.Read(buffer)
			if taken, closed := toFirst.Write(buffer[:n]); closed != nil {
				_, _ = toSecond.Write(buffer[taken:n]) // nothing closes its reader
			}
			if err != nil {
				return
			}
		}
	}()
	return first, func() io.Reader {
		_ = first.Close()
		return second
	}
}
