package wire

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

// connectTo returns a client whose guest serves each request as handle does, and then hangs up.
func connectTo(t *testing.T, handle func(*Stream, []byte) error) *Client {
	t.Helper()
	host, guest := net.Pipe()
	t.Cleanup(func() { _ = host.Close() })
	go func() {
		_ = Serve(guest, func(stream *Stream, _ Kind, request []byte) error { return handle(stream, request) })
	}()
	client, err := Connect(host)
	sandboxtest.Must(t, err)
	return client
}

func execOn(t *testing.T, request Exec, stdin io.Reader, handle func(*Stream, []byte) error) (string, int, error) {
	t.Helper()
	process, err := connectTo(t, handle).Exec(request, stdin)
	if err != nil {
		return "", 0, err
	}
	var output bytes.Buffer
	status, err := process.Wait(&output, io.Discard)
	return output.String(), status, err
}

func TestBytesArriveUnchanged(t *testing.T) {
	args := Strings{"cat", "", "not \xff UTF-8"}
	input := strings.Repeat("\x00\xfe\n", maxFrame/2) // more than a frame, and than yamux's window
	output, status, err := execOn(t, Exec{Args: args}, strings.NewReader(input), func(stream *Stream, payload []byte) error {
		var request Exec
		if err := json.Unmarshal(payload, &request); err != nil || !slices.Equal(request.Args, args) {
			t.Errorf("got arguments %q, %v", request.Args, err)
		}
		_ = stream.SendJSON(KindDone, 2)
		for {
			_, data, _ := stream.Receive()
			if len(data) == 0 {
				return stream.Send(KindExit, []byte{7})
			}
			_ = stream.Send(KindStdout, data)
		}
	})
	if output != input || status != 7 || err != nil {
		t.Errorf("got %d of %d bytes, status %d, %v", len(output), len(input), status, err)
	}
}

func TestAMisbehavingGuestGivesAnError(t *testing.T) {
	const started = "\x10\x00\x00\x00\x012"
	for name, test := range map[string]struct{ sends, want string }{
		"nothing":              {"", "stopped unexpectedly"},
		"no exit":              {started, "stopped unexpectedly"},
		"half a frame":         {started + "\x21\x00\x00\x00\x09abc", "stopped unexpectedly"},
		"a huge frame":         {started + "\x21\xff\xff\xff\xff", "over the limit"},
		"an exit of no status": {started + "\x23\x00\x00\x00\x00", "invalid message of kind 35"},
		"a request":            {started + "\x02\x00\x00\x00\x02{}", "invalid message of kind 2"},
		"a malformed answer":   {"\x10\x00\x00\x00\x01{", "invalid message of kind 16"},
		"terminal escapes":     {"\x11\x00\x00\x00\x06\x1b[2J\nx", `in the sandbox: \x1b[2J\nx`},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := execOn(t, Exec{}, nil, func(stream *Stream, _ []byte) error {
				_, err := io.WriteString(stream.conn, test.sends)
				return err
			})
			sandboxtest.WantError(t, err, test.want)
		})
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	host, guest := net.Pipe()
	defer host.Close()
	go func() { _, _ = io.WriteString(guest, "doorseal guest 0\n") }()
	_, err := Connect(host)
	sandboxtest.WantError(t, err, "another protocol")
}
