package alert

import (
	"strings"
	"testing"

	"github.com/doorseal/doorseal/watch"
)

func TestAnOutputThatIsNotReadHoldsNothingUp(t *testing.T) {
	var shown []string
	stuck, read := make(chan bool, 1), make(chan bool)
	p := startPrinter(func(e watch.Event) {
		if shown = append(shown, e.Message); e.Message == "first" {
			stuck <- true
			<-read
		}
	})
	p.add(watch.Event{Message: "first"})
	<-stuck
	for range mostUnprinted + 3 {
		p.add(watch.Event{})
	}
	close(read)
	if p.close(); len(shown) != mostUnprinted+2 || !strings.Contains(shown[1], "3 events are only in the log") {
		t.Errorf("%d were shown, starting with %q", len(shown), shown[:2])
	}
}
