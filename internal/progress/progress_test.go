package progress

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestLine(t *testing.T) {
	for _, c := range []struct {
		unit        Unit
		done, total int64
		room        int
		want        string
	}{
		{Bytes, 1_500_000, 6_000_000, 79, "work [======                  ] 1.5 MB of 6.0 MB"},
		{Items, 9, 4, 79, "work [========================] 9 of 4"},
		{Items, 7, -1, 79, "work 7"},
		{Items, 1, 4, 20, "work 1 of 4"},
		{Items, 1, 4, 6, "1 of 4"},
		{Items, 1, 4, 0, ""},
	} {
		m := Start(nil, "work", c.unit, c.total)
		m.Add(c.done)
		if got := m.line(c.room); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestOnlySlowWorkShowsAndIsWiped(t *testing.T) {
	for took, want := range map[time.Duration]string{delay / 2: "", delay + interval/2: "\rwork 3\r      \r"} {
		synctest.Test(t, func(t *testing.T) {
			var screen bytes.Buffer
			m := Start(nil, "work", Items, 0)
			m.show(&screen, func() int { return 80 })
			m.Add(3)
			time.Sleep(took)
			m.Stop()
			m.Stop()
			if screen.String() != want {
				t.Errorf("after %v: got %q, want %q", took, &screen, want)
			}
		})
	}
}

func TestAFileGetsNothing(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	synctest.Test(t, func(*testing.T) {
		defer Start(f, "work", Items, 0).Stop()
		time.Sleep(time.Minute)
	})
	if got, err := os.ReadFile(f.Name()); err != nil || len(got) > 0 {
		t.Errorf("got %q, %v", got, err)
	}
}
