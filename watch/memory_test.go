package watch

import (
	"os"
	"strconv"
	"testing"

	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/scanner/fact"
)

func trigger(n int) *fact.Fact {
	return &fact.Fact{Kind: fact.Command, Start: fact.Auto, Value: strconv.Itoa(n)}
}

func TestMemoryForgetsOnlyTheOldestOfWhatIsGone(t *testing.T) {
	m := &memory{}
	for n := 1; n <= 2*mostKept; n++ {
		m.note([]fact.Fact{*trigger(0), *trigger(n)})
	}
	if len(m.Triggers) != mostKept+2 || !m.seen(trigger(0)) || m.seen(trigger(1)) || !m.seen(trigger(mostKept)) {
		t.Errorf("it holds %d triggers", len(m.Triggers))
	}
}

func TestUnreadableMemoryIsToldOfAndVouchesForNothing(t *testing.T) {
	for content, keep := range map[string]bool{`{"version": 1, "trig`: false, `{"version": 2}`: true} {
		var events []Event
		w := &watcher{store: store(t.TempDir()), handle: func(e Event) { events = append(events, e) }}
		path := w.store.path(memoryName("/app", false))
		if err := safefile.WritePrivate(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
		m := w.recall("/app", false)
		err := w.keep(m)
		if now, _ := os.ReadFile(path); err != nil || len(events) != 1 || m.seen(trigger(0)) || (string(now) == content) != keep {
			t.Errorf("%s became %s, with %v and %v", content, now, events, err)
		}
	}
}
