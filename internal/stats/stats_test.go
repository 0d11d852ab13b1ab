package stats

import (
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/testenv"
)

func TestOnlyAFastYesIsQuick(t *testing.T) {
	testenv.Home(t)
	Decided("seal", 3, 1)
	Asked("seal", true, 0)
	Asked("seal", true, Quick+time.Millisecond)
	Asked("seal", false, time.Second)
	topics, _, err := Since(time.Time{})
	if want := (Counts{3, 1, 3, 2, 1}); err != nil || topics["seal"] != want {
		t.Errorf("got %+v, %v, want %+v", topics, err, want)
	}
	if topics, _, err := Since(time.Now().Add(time.Hour)); err != nil || len(topics) > 0 {
		t.Errorf("old records count: %+v, %v", topics, err)
	}
}
