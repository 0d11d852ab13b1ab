package mcp

import (
	"bufio"
	"context"
	"fmt"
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

// A lateReader is a client that reads nothing until awake is closed.
type lateReader struct {
	strings.Builder
	asleep, awake chan struct{}
}

func (w *lateReader) Write(p []byte) (int, error) {
	if w.Len() == 0 {
		close(w.asleep)
		<-w.awake
	}
	return w.Builder.Write(p)
}

func TestAClientThatDoesNotReadIsNotTheServersFault(t *testing.T) {
	const timeout = 500 * time.Millisecond
	server, err := pipe(func(_ context.Context, stdin, stdout *os.File) (int, error) {
		for lines, id := bufio.NewScanner(stdin), 1; lines.Scan(); id++ {
			_, _ = fmt.Fprintf(stdout, `{"jsonrpc":"2.0","id":%d,"result":{}}`+"\n", id)
		}
		return 0, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	in, client := io.Pipe()
	out := &lateReader{asleep: make(chan struct{}), awake: make(chan struct{})}
	go func() {
		defer client.Close()
		fmt.Fprintln(client, `{"id":1,"method":"ping"}`)
		<-out.asleep
		fmt.Fprintln(client, `{"id":2,"method":"tools/list"}`)
		time.Sleep(2 * timeout)
		close(out.awake)
	}()
	proxy := &Proxy{Limits: Limits{Timeout: timeout}}
	if err := proxy.Serve(t.Context(), in, out, server); err != nil || strings.Count(out.String(), `"result"`) != 2 {
		t.Errorf("it ended with %q written: %v", out.String(), err)
	}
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
