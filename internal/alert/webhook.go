package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// A webhook is posted each record as a JSON object.
type webhook struct{ endpoint }

func (w webhook) deliver(ctx context.Context, records []record) (int, error) {
	return 1, w.post(ctx, records[0])
}

// An endpoint takes JSON over HTTP.
type endpoint struct {
	url     string
	headers map[string]string
	client  *http.Client
}

func newEndpoint(u *url.URL, headers map[string]string, secure *tls.Config) endpoint {
	return endpoint{u.String(), headers, &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, IdleConnTimeout: time.Minute},
		// Events and credentials go to the configured address, and no other.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (e endpoint) post(ctx context.Context, body any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(jsonLine(body)))
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "doorseal")
	for name, value := range e.headers {
		request.Header.Set(name, value)
	}
	response, err := e.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // the outer error quotes the URL, which may be a secret
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection is used again
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge, status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w, with status %d", errRejected, status)
	default:
		return fmt.Errorf("it answers with status %d", status)
	}
}
