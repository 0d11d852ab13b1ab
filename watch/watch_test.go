package watch

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.InHome(m)) }

func TestBadInputEndsARunBeforeAnyEvent(t *testing.T) {
	dir := t.TempDir()
	for path, options := range map[string]Options{
		dir + "/missing": {},
		dir:              {FailOn: "severe"},
		dir + "/.":       {Signers: []attest.TrustedSigner{{}}},
	} {
		ctx, stop := context.WithCancel(t.Context())
		if err := Run(ctx, []string{path}, options, func(Event) { stop() }); err == nil || ctx.Err() != nil {
			t.Errorf("%s was watched with %+v", path, options)
		}
		stop()
	}
}

func TestRunsInOneProcessShareASession(t *testing.T) {
	var kinds []Kind
	until := func(ready func()) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		if err := Run(ctx, []string{t.TempDir()}, Options{}, func(e Event) {
			if kinds = append(kinds, e.Kind); e.Kind == Ready {
				ready()
				stop()
			}
		}); err != nil {
			t.Error(err)
		}
	}
	until(func() {
		until(func() {})
		if sessions, err := Running(); len(sessions) != 1 {
			t.Errorf("while one still runs, got %v, %v", sessions, err)
		}
	})
	if sessions, _ := Running(); len(sessions) > 0 || !slices.Equal(kinds, []Kind{Ready, Ready, Stopped, Stopped}) {
		t.Errorf("got the events %v, and then the sessions %v", kinds, sessions)
	}
}
