package wire

import (
	"io"

	"github.com/hashicorp/yamux"
)

// A Handler serves one request. It answers with a Done frame, or returns the error to send.
type Handler func(stream *Stream, kind Kind, request []byte) error

// Serve is the guest's side. It greets the host and handles requests until the connection ends.
func Serve(conn io.ReadWriteCloser, handle Handler) error {
	if _, err := io.WriteString(conn, greeting); err != nil {
		return err
	}
	session, err := yamux.Server(conn, muxConfig())
	if err != nil {
		return err
	}
	for {
		accepted, err := session.Accept()
		if err != nil {
			return err
		}
		go serveStream(&Stream{conn: accepted}, handle)
	}
}

func serveStream(stream *Stream, handle Handler) {
	defer stream.Close()
	kind, request, err := stream.Receive()
	if err == nil {
		err = handle(stream, kind, request)
	}
	if err != nil {
		_ = stream.Send(KindFailed, []byte(err.Error())) // if this fails, nobody is left to tell
	}
}
