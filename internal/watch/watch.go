// Package watch runs the gate whenever something that it read has changed, and
// tells of each finding once. It has no detection logic of its own.
package watch

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/rules"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/watch/alert"
	"github.com/doorseal/doorseal/internal/watch/listen"
	"github.com/doorseal/doorseal/internal/watch/writer"
)

const (
	// gather lets the few calls that make up one save finish.
	gather = 3 * time.Millisecond
	// pollEvery is the least pause between the scans of what cannot be watched.
	pollEvery = 2 * time.Second
	// sweepEvery bounds the wait for what raises no event: a write through a hard
	// link or a memory map, a new mount, an acceptance that expires.
	sweepEvery = time.Hour
	// restAfter is how long after the last scan its memory goes back to the system.
	restAfter = 3 * time.Second
)

// A Target is a project, a folder of projects, or the home.
type Target struct {
	// Open returns a new tree for each scan.
	Open func() (*source.Tree, error)
	// Path is the absolute path as the user spelled it, links and all.
	Path string
	// Prefix stands before the paths of its findings.
	Prefix string
}

// Options are the caller's choices.
type Options struct {
	Gate gate.Options
	// Emit is given every event, in order.
	Emit func(alert.Event)
	// Act, if set, is given a project's new findings once they have been emitted. It returns
	// events that say what it did, and if it restored anything, those findings are new again if they stay.
	Act func(ctx context.Context, tree *source.Tree, result *gate.Result, fresh []fact.Finding) []alert.Event
}

type watcher struct {
	Options
	listener *listen.Listener
	writers  *writer.Tracker
	store    store
	jobs     []*job
	// early holds the events from before "ready", and is nil from then on.
	early []alert.Event
}

// A job is something that is read again when what it read has changed.
type job struct {
	// name is the folder that its events name.
	name  string
	run   func(ctx context.Context) error
	scope *listen.Scope
	// due is its next run. Until rested, a change does not bring that forward, so
	// that a file which never stops changing leaves time for the others.
	due, rested time.Time
	// remote is set where file events cannot be relied on.
	remote bool
	// ran and polled say what it has done so far, and failure what it last complained of.
	ran, polled bool
	failure     string
}

// Run watches until ctx ends. It emits "ready" once every target has been scanned and
// is watched, and "stopped", with the cause of ctx's end, last of all.
func Run(ctx context.Context, targets []Target, options Options) error {
	if err := rules.KeepCompiled(); err != nil {
		return err
	}
	store, err := openStore()
	if err != nil {
		return err
	}
	w := &watcher{Options: options, store: store, listener: listen.New(notices), writers: writer.Start(), early: []alert.Event{}}
	defer w.listener.Close()
	defer w.writers.Stop()
	end := w.begin()
	defer end()
	w.addSettings()
	for _, target := range targets {
		w.addProject(target, nil)
	}
	for i := 0; i < len(w.jobs) && ctx.Err() == nil; i++ { // a folder of projects adds more
		w.run(ctx, w.jobs[i])
	}
	w.ready(ctx)
	w.loop(ctx)
	w.emit(alert.Event{Kind: alert.Stopped, Message: fmt.Sprint("the watcher stopped: ", context.Cause(ctx))})
	return nil
}

func (w *watcher) ready(ctx context.Context) {
	early := w.early
	if w.early = nil; ctx.Err() == nil {
		w.emit(alert.Event{Kind: alert.Ready})
	}
	for _, event := range early {
		w.emit(event)
	}
}

func (w *watcher) loop(ctx context.Context) {
	rest := time.Now().Add(restAfter)
	for ctx.Err() == nil {
		next := slices.MinFunc(w.jobs, func(a, b *job) int { return a.due.Compare(b.due) })
		deadline, now := next.due, time.Now()
		switch {
		case !now.Before(next.due):
			w.run(ctx, next)
			deadline, rest = now, time.Now().Add(restAfter)
		case rest.IsZero():
		case now.Before(rest):
			deadline = earlier(deadline, rest)
		default:
			debug.FreeOSMemory()
			rest = time.Time{}
		}
		if err := w.listener.Wait(ctx, deadline); err != nil {
			w.emit(alert.Event{Kind: alert.Degraded, Message: err.Error() + ", so everything is scanned again"})
		}
	}
}

func (w *watcher) add(name string, run func(context.Context) error) *job {
	j := &job{name: name, run: run, due: time.Now()}
	j.scope = w.listener.NewScope(j.changed)
	w.jobs = append(w.jobs, j)
	return j
}

func (w *watcher) remove(j *job) {
	j.scope.Close()
	w.jobs = slices.DeleteFunc(w.jobs, func(other *job) bool { return other == j })
}

func (w *watcher) run(ctx context.Context, j *job) {
	start := time.Now()
	j.due = start.Add(sweepEvery)
	var err error
	j.scope.Renew(func() {
		defer func() {
			if fault := recover(); fault != nil { // one hostile project must not end the watch over the others
				err = fmt.Errorf("doorseal failed on it: %v", fault)
			}
		}()
		err = j.run(ctx)
	})
	took := time.Since(start)
	j.ran, j.rested = true, time.Now().Add(took)
	if ctx.Err() != nil {
		return
	}
	if err == nil {
		j.failure = ""
	} else if j.failure != err.Error() {
		j.failure = err.Error()
		w.emit(alert.Event{Kind: alert.Error, Project: j.name, Message: j.failure})
	}
	deaf := j.scope.Deaf()
	if deaf == nil && j.remote {
		deaf = errRemote
	}
	if deaf != nil && !j.polled {
		w.emit(alert.Event{Kind: alert.Degraded, Project: j.name, Message: deaf.Error() + ", so this folder is polled"})
	}
	if j.polled = deaf != nil; j.polled || err != nil {
		// However many are polled, they take a fifth of a processor at most.
		j.runBy(time.Now().Add(max(pollEvery, 5*took*time.Duration(w.count(func(j *job) bool { return j.polled || j.failure != "" })))))
	}
}

func (w *watcher) count(fits func(*job) bool) (n int) {
	for _, j := range w.jobs {
		if fits(j) {
			n++
		}
	}
	return n
}

func (w *watcher) emit(event alert.Event) {
	if w.early != nil {
		w.early = append(w.early, event)
	} else {
		w.Emit(event)
	}
}

func (j *job) changed() {
	j.runBy(time.Now().Add(max(gather, time.Until(j.rested))))
}

func (j *job) runBy(t time.Time) { j.due = earlier(j.due, t) }

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// host returns a tree for the host's own paths, whose looks are watched for the job.
func (j *job) host() *source.Tree { return &source.Tree{Dir: j.name, Observe: j.scope.Observe} }
