package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"time"

	"github.com/doorseal/doorseal/internal/rawjson"
)

// An Endpoint is where a server speaks streamable HTTP.
type Endpoint struct {
	URL    string
	Header http.Header
}

// noRedirect keeps the headers from going anywhere but to the address that was checked.
func noRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// withoutURL takes the address, which may hold a secret, out of an error.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach the server: %w", failed.Err)
	}
	return err
}

// A remote carries messages over streamable HTTP. The SDK's transport would
// re-encode them, and opens the server's own stream only for a session of its own.
type remote struct {
	Endpoint
	ctx      context.Context
	cancel   context.CancelCauseFunc
	client   *http.Client
	timeout  time.Duration
	received chan []byte

	mutex            sync.Mutex
	session, version string
	// calls ends the exchange of each open request, by idKey.
	calls map[string]context.CancelFunc
	// mirrors holds the arguments that each tool wants repeated in headers.
	mirrors map[string][]mirror
}

// dial returns the server at an endpoint, which has that long to accept a notification.
func dial(endpoint Endpoint, timeout time.Duration) (Server, error) {
	if u, err := url.Parse(endpoint.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the server's address is not an http or https URL") // it is not quoted, as it may hold a secret
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	return &remote{
		Endpoint: endpoint, ctx: ctx, cancel: cancel, timeout: timeout, received: make(chan []byte),
		client: &http.Client{CheckRedirect: noRedirect}, calls: map[string]context.CancelFunc{}, mirrors: map[string][]mirror{},
	}, nil
}

func (r *remote) request(ctx context.Context, method string, body []byte, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.URL, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	r.mutex.Lock()
	own := map[string]string{"Accept": "application/json, text/event-stream", "Mcp-Session-Id": r.session, versionHeader: r.version}
	r.mutex.Unlock()
	maps.Copy(request.Header, r.Header)
	for name, value := range own {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	maps.Copy(request.Header, header)
	response, err := r.client.Do(request)
	return response, withoutURL(err)
}

const versionHeader = "Mcp-Protocol-Version"

// Send returns once a request is on its way, or anything else was accepted, so that the order holds.
func (r *remote) Send(line []byte) error {
	frame, err := parseFrame(line)
	if err != nil || len(frame.messages) == 0 {
		return err
	}
	first, open := frame.messages[0], map[string]message{}
	for _, m := range frame.messages {
		if m.isRequest() {
			open[idKey(m.id)] = m
		}
	}
	if len(open) == 0 {
		return r.notify(line, first)
	}
	ctx, cancel := context.WithCancel(r.ctx)
	r.mutex.Lock()
	r.calls[idKey(first.id)] = cancel
	r.mutex.Unlock()
	onItsWay, sent := context.WithCancel(ctx)
	defer sent()
	go func() {
		defer r.hangUp(first.id)
		defer cancel()
		traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { sent() }})
		err := r.exchange(traced, line, first, open)
		if errors.Is(err, errTooLarge) || errors.Is(err, errSessionGone) {
			r.cancel(err)
		}
		for _, m := range open {
			if ctx.Err() == nil {
				r.deliver(errorResponse(m.id, codeFailed, cmp.Or(err, errors.New("the server's stream ended with no answer")).Error()))
			}
		}
	}()
	<-onItsWay.Done()
	return nil
}

// hangUp ends a request's exchange, which is how a stateless server learns of a cancellation.
func (r *remote) hangUp(id []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if cancel, ok := r.calls[idKey(id)]; ok {
		cancel()
		delete(r.calls, idKey(id))
	}
}

func (r *remote) notify(line []byte, m message) error {
	ctx, cancel := context.WithTimeout(r.ctx, r.timeout)
	defer cancel()
	response, err := r.request(ctx, http.MethodPost, line, r.headersFor(m))
	switch m.method {
	case "notifications/initialized":
		go r.listen()
	case "notifications/cancelled":
		r.hangUp(m.params().Get("requestid"))
	}
	if err != nil {
		return err
	}
	return response.Body.Close()
}

var errSessionGone = errors.New("the server has ended the session")

// exchange posts requests, and delivers what comes back. It takes those that were answered out of open.
func (r *remote) exchange(ctx context.Context, line []byte, first message, open map[string]message) error {
	response, err := r.request(ctx, http.MethodPost, line, r.headersFor(first))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	r.mutex.Lock()
	gone := r.session != "" && response.StatusCode == http.StatusNotFound
	if first.method == "initialize" {
		r.session = response.Header.Get("Mcp-Session-Id")
	}
	r.mutex.Unlock()
	failed := response.StatusCode >= http.StatusMultipleChoices
	events := stream{each: func(data []byte) bool {
		frame, _ := parseFrame(data) // the filter tells of garbage
		before := len(open)
		for _, m := range frame.messages {
			if asked, ok := open[idKey(m.id)]; ok && m.isResponse() {
				r.learn(asked.method, m.result())
				delete(open, idKey(m.id))
			}
		}
		if !failed || len(open) < before {
			r.deliver(data)
		}
		return len(open) > 0
	}}
	switch err = events.read(response); {
	case len(open) == 0:
		return nil
	case gone:
		return errSessionGone
	case failed:
		return statusError(response.StatusCode)
	}
	// A server may close a stream that can be resumed, to be polled for the rest.
	for resumed := ""; len(open) > 0 && events.lastID != resumed && !errors.Is(err, errTooLarge); {
		resumed = events.lastID
		err = r.resume(ctx, &events)
	}
	return err
}

func statusError(status int) error {
	err := fmt.Errorf("the server answered HTTP %d %s", status, http.StatusText(status))
	if status == http.StatusUnauthorized {
		return fmt.Errorf("%w: it needs a token in a header, as doorseal does no OAuth login", err)
	}
	return err
}

// learn keeps what later requests must repeat of a result.
func (r *remote) learn(method string, result rawjson.Object) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch method {
	case "initialize":
		r.version = rawjson.String(result.Get("protocolversion"))
	case "tools/list":
		for _, raw := range rawjson.Elements(result.Get("tools")) {
			if tool := rawjson.Members(raw); bytes.Contains(raw, []byte(mirrorKey)) && len(r.mirrors) < maxPages {
				r.mirrors[rawjson.String(tool.Get("name"))] = mirrorsIn(tool.Get("inputschema"), nil)
			}
		}
	}
}

// listen takes what the server sends unasked, for as long as it offers a stream for that.
func (r *remote) listen() {
	events := stream{each: func(data []byte) bool { r.deliver(data); return true }}
	for r.ctx.Err() == nil {
		switch err := r.resume(r.ctx, &events); {
		case errors.Is(err, errTooLarge):
			r.cancel(err)
		case errors.Is(err, errNoStream):
			return
		}
	}
}

var errNoStream = errors.New("the server's stream ended, and cannot be resumed")

// resume reads a stream with GET, after a pause if it was read before.
func (r *remote) resume(ctx context.Context, events *stream) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(events.pause):
	}
	events.pause = cmp.Or(events.pause, time.Second)
	header := http.Header{"Accept": {eventStream}}
	if events.lastID != "" {
		header.Set("Last-Event-Id", events.lastID)
	}
	response, err := r.request(ctx, http.MethodGet, nil, header)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !isStream(response) {
		return errNoStream
	}
	return events.read(response)
}

func (r *remote) deliver(data []byte) {
	select {
	case r.received <- data:
	case <-r.ctx.Done():
	}
}

func (r *remote) Receive() ([]byte, error) {
	select {
	case data := <-r.received:
		return data, nil
	case <-r.ctx.Done():
		return nil, context.Cause(r.ctx)
	}
}

func (r *remote) Close() {
	r.cancel(errSessionGone)
	r.mutex.Lock()
	session := r.session
	r.mutex.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if session == "" {
		return
	}
	if response, err := r.request(ctx, http.MethodDelete, nil, nil); err == nil { // otherwise the session expires
		_ = response.Body.Close()
	}
}
