package mcp

import (
	"bufio"
	"strings"
	"testing"
	"time"
)

// An answer is decided, and before it is written the client's input ends.
func TestTheEndWaitsForAnAnswerInHand(t *testing.T) {
	const answer = `{"jsonrpc":"2.0","id":1,"result":{}}`
	var out strings.Builder
	proxy := &Proxy{Limits: Limits{Timeout: time.Minute}}
	for range 200 {
		out.Reset()
		r := &relay{Proxy: proxy, ended: make(chan error, 1), filter: newFilter(nil, proxy.Limits), client: bufio.NewWriter(&out)}
		decided := make(chan bool)
		r.writing.Lock()
		go r.step(func(f *filter, _ time.Time) error {
			f.toClient = append(f.toClient, []byte(answer))
			close(decided)
			return nil
		})
		<-decided
		r.mutex.Lock()
		r.clientGone = time.Now()
		r.mutex.Unlock()
		r.writing.Unlock()
		r.step((*filter).expire)
		r.writing.Lock()
		if len(r.ended) == 0 || out.String() != answer+"\n" {
			t.Fatalf("it ended with %q written", out.String())
		}
	}
}
