package heap

import "testing"

func TestTheHeapGrowsByItsHeadroomOrByHalf(t *testing.T) {
	for live, want := range map[uint64]int{0: most, 1 << 20: most, headroom / 4: 400, headroom: usual, 10 * floor: least} {
		if got := percentFor(live); got != want {
			t.Errorf("with %d bytes live, the heap may grow by %d%%, not %d%%", live, got, want)
		}
	}
}
