package alert

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/doorseal/doorseal/watch"
)

const (
	// mostUnprinted is how many events wait for an output that is not read, such as a paused terminal's.
	mostUnprinted = 10_000
	lastPrint     = 5 * time.Second
)

// A printer prints events in order, and keeps nobody waiting.
type printer struct {
	// waiting ends with a nil.
	waiting chan *watch.Event
	dropped atomic.Int64
	done    chan struct{}
}

func startPrinter(show func(watch.Event)) *printer {
	p := &printer{waiting: make(chan *watch.Event, mostUnprinted), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		for event := <-p.waiting; event != nil; event = <-p.waiting {
			show(*event)
			if n := p.dropped.Swap(0); n > 0 {
				show(failure(fmt.Errorf("the output was not read, so %d events are only in the log", n)))
			}
		}
	}()
	return p
}

func (p *printer) add(event watch.Event) {
	select {
	case p.waiting <- &event:
	default:
		p.dropped.Add(1)
	}
}

// close waits a while for what is left to be printed.
func (p *printer) close() {
	go func() { p.waiting <- nil }()
	select {
	case <-p.done:
	case <-time.After(lastPrint):
	}
}
