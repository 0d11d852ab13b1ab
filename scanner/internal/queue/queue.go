// Package queue runs a scan's jobs on every core, and the costly ones in turn. So memory does
// not grow with the cores, and what jobs take from a shared allowance does not depend on timing.
package queue

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/doorseal/doorseal/scanner/source"
)

// large is the size from which a file is only read in turn.
const large = 512 << 10

// A Turn is a job's place in the queue. A nil one is that of a job which runs alone.
type Turn struct{ earlier []chan struct{} }

// Wait returns once every earlier job has ended. The caller must hold nothing that those may wait for.
func (t *Turn) Wait() {
	for ; t != nil && len(t.earlier) > 0; t.earlier = t.earlier[1:] {
		<-t.earlier[0]
	}
}

// WaitToRead is [Turn.Wait] if a file is large.
func (t *Turn) WaitToRead(tree *source.Tree, name string) {
	if _, info, err := tree.Resolve(name); err == nil && info.Size() >= large {
		t.Wait()
	}
}

// Run does n jobs, and starts them in order.
func Run(n int, job func(i int, turn *Turn)) {
	var mutex sync.Mutex
	started, running := 0, make([]chan struct{}, min(n, runtime.GOMAXPROCS(0)))
	var group sync.WaitGroup
	for worker := range running {
		group.Go(func() {
			for {
				turn, done := &Turn{}, make(chan struct{})
				mutex.Lock()
				for _, other := range running {
					if other != nil {
						turn.earlier = append(turn.earlier, other)
					}
				}
				i := started
				started, running[worker] = i+1, done
				mutex.Unlock()
				if i < n {
					job(i, turn)
				}
				if close(done); i >= n {
					return
				}
			}
		})
	}
	group.Wait()
}

const maxKept = 256 << 20

// ErrFull is for a file that a [Store] has no room for.
var ErrFull = errors.New("with the other large files, it is more than 256 MiB of text")

// A Store counts the large texts that a scan keeps, which links or git can multiply at no cost.
type Store struct{ kept atomic.Int64 }

// Admit makes room for a text. For a large one, the caller must have waited for its turn.
func (s *Store) Admit(size int) error {
	if s != nil && size >= large && s.kept.Add(int64(size)) > maxKept {
		return ErrFull
	}
	return nil
}
