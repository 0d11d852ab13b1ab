package heap

import "testing"

func TestTheHeapGrowsToTheFloorAndThenAsUsual(t *testing.T) {
	for live, want := range map[uint64]int{0: most, 1 << 20: most, floor / 4: 300, floor / 2: usual, 10 * floor: usual} {
		if got := percentFor(live); got != want {
			t.Errorf("with %d bytes live, the heap may grow by %d%%, not %d%%", live, got, want)
		}
	}
}
