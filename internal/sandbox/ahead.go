package sandbox

import (
	"context"

	"github.com/doorseal/doorseal/internal/sandbox/workspace"
)

// A headStart is a container on its way up, with nothing in it but the init.
type headStart struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
	box    *Sandbox // nil once it is taken
	err    error
}

// BootAhead begins to raise a container's walls, so that the gate can run meanwhile. The project is
// not mounted in them, and no command runs, until Start gets the config that it returns, in which only
// ReadOnly may have changed. Call abandon before the snapshot is closed, whether or not Start was called.
func BootAhead(ctx context.Context, snapshot *workspace.Snapshot, config Config) (_ Config, abandon func()) {
	config = config.withDefaults()
	// A microVM would slow the gate, nothing is fetched for a run that may be refused, and a copy needs ReadOnly.
	if config.isMicroVM() || config.Image != "" || config.copy {
		return config, func() {}
	}
	h := &headStart{done: make(chan struct{})}
	ctx, h.cancel = context.WithCancelCause(ctx)
	go func(config Config) {
		defer close(h.done)
		h.box, h.err = raiseWalls(ctx, snapshot, config)
	}(config)
	config.ahead = h
	return config, func() {
		h.cancel(nil)
		if <-h.done; h.box != nil {
			_ = h.box.Close() // it has run nothing
		}
	}
}

func (h *headStart) take(ctx context.Context) (*Sandbox, error) {
	defer context.AfterFunc(ctx, func() { h.cancel(context.Cause(ctx)) })()
	<-h.done
	box := h.box
	h.box = nil
	return box, h.err
}
