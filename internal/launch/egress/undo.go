package egress

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
)

func (s swap) hide(text string) string {
	for _, pair := range s.pairs {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

func (s swap) hideIn(header http.Header) {
	header.Del("Set-Cookie")
	for _, values := range header {
		for i := range values {
			values[i] = s.hide(values[i])
		}
	}
}

// undoEarly is undo for the 1xx answers to a request in ctx, which are passed on as they come.
func (s swap) undoEarly(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
		s.hideIn(http.Header(header)) // the newest hook is called first
		return nil
	}})
}

// undo keeps an answer from handing the secret, or a session that stands for it, to the guest.
func (s swap) undo(received *http.Response) (*http.Response, error) {
	response := new(*received) // trailers are put in the original, once its body has been read
	response.Trailer = nil
	s.hideIn(response.Header)
	if s.pairs == nil || response.Body == http.NoBody {
		return response, nil
	}
	if response.StatusCode == http.StatusSwitchingProtocols {
		return s.undoUpgrade(response)
	}
	if encoding := response.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, errors.Join(errors.New("the answer came in an encoding that was not asked for"), response.Body.Close())
	}
	response.ContentLength = -1
	response.Header.Del("Content-Length")
	for _, pair := range s.pairs {
		response.Body = &replacer{ReadCloser: response.Body, from: []byte(pair[0]), to: []byte(pair[1])}
	}
	return response, nil
}

// A replacer holds back only what may be the start of from, so a stream of events is not delayed.
type replacer struct {
	io.ReadCloser
	from, to    []byte
	held, ready []byte
	err         error
}

func (r *replacer) Read(p []byte) (int, error) {
	for len(r.ready) == 0 && r.err == nil && len(p) > 0 {
		var n int
		n, r.err = r.ReadCloser.Read(p)
		parts := bytes.Split(append(r.held, p[:n]...), r.from)
		last := parts[len(parts)-1]
		keep := min(len(last), len(r.from)-1)
		for keep > 0 && (r.err != nil || !bytes.HasSuffix(last, r.from[:keep])) {
			keep--
		}
		parts[len(parts)-1], r.held = last[:len(last)-keep], last[len(last)-keep:]
		r.ready = bytes.Join(parts, r.to)
	}
	n := copy(p, r.ready)
	if r.ready = r.ready[n:]; len(r.ready) > 0 {
		return n, nil
	}
	return n, r.err
}
