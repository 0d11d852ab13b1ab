package mcp

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

// A slowWriter takes its time, so that the client's input ends while an answer is in hand.
type slowWriter struct{ strings.Builder }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(time.Millisecond)
	return w.Builder.Write(p)
}

func TestTheEndWaitsForAnAnswerInHand(t *testing.T) {
	const answer = `{"jsonrpc":"2.0","id":1,"result":{}}` + "\n"
	proxy := &Proxy{Limits: Limits{Timeout: time.Minute}}
	for range 200 {
		server, err := pipe(func(_ context.Context, stdin, stdout *os.File) (int, error) {
			for lines := bufio.NewScanner(stdin); lines.Scan(); {
				_, _ = io.WriteString(stdout, answer)
			}
			return 0, nil
		})
		var out slowWriter
		if err == nil {
			err = proxy.Serve(t.Context(), strings.NewReader(`{"id":1,"method":"ping"}`), &out, server)
		}
		if err != nil || out.String() != answer {
			t.Fatalf("it ended with %q written: %v", out.String(), err)
		}
	}
}
