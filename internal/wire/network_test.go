package wire

import (
	"io"
	"net"
	"testing"
	"time"
)

// A guest that never closes its side must not be able to pile connections up on the host.
func TestAListenerIsBounded(t *testing.T) {
	host, guest := net.Pipe()
	release := make(chan struct{})
	defer close(release)
	defer host.Close()
	go func() {
		_ = Serve(guest, func(stream *Stream, kind Kind, _ []byte) error {
			err := stream.SendJSON(KindDone, struct{}{})
			if kind == KindAccept {
				_, _ = io.Copy(io.Discard, stream.Conn())
				<-release
			}
			return err
		})
	}()
	client, err := Connect(host)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := client.Listen(1)
	if err != nil {
		t.Fatal(err)
	}
	accepted := make(chan error)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			accepted <- conn.Close()
		}
	}()
	for range maxConnections {
		<-accepted
	}
	select {
	case <-accepted:
		t.Fatal("accepted a connection over the limit")
	case <-time.After(100 * time.Millisecond):
	}
	release <- struct{}{}
	<-accepted
}
