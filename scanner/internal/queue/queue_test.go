package queue

import (
	"errors"
	"runtime"
	"slices"
	"testing"
)

func TestJobsThatWaitRunInOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	var order []int
	Run(1000, func(i int, turn *Turn) {
		if runtime.Gosched(); i%2 == 0 {
			turn.Wait()
			order = append(order, i)
		}
	})
	if len(order) != 500 || !slices.IsSorted(order) {
		t.Errorf("got %v", order)
	}
}

func TestAStoreCountsOnlyLargeTexts(t *testing.T) {
	var s Store
	if first, second, small := s.Admit(256<<20), s.Admit(large), s.Admit(large-1); first != nil || !errors.Is(second, ErrFull) || small != nil {
		t.Errorf("got %v, %v, %v", first, second, small)
	}
}
