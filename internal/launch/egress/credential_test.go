package egress

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

func basic(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

func TestSwap(t *testing.T) {
	const ours = "X-Api-Key: PLACEHOLDER"
	for _, test := range []struct{ name, options, request, headers, reason, seen string }{
		{"header", "", "POST https://api.example/v1", ours, "", "api.example/v1 " + secret},
		{"bearer", "", "GET https://api.example/", "Authorization: Bearer PLACEHOLDER", "", "api.example/ Bearer " + secret},
		{"basic", "", "GET https://api.example/", "Authorization: " + basic("me:PLACEHOLDER"), "", "api.example/ " + basic("me:"+secret) + " " + secret},
		{"query", "", "GET https://api.example/?key=PLACEHOLDER&pageToken=2", "", "", "api.example/?key=" + url.QueryEscape(secret) + "&pageToken=2"},
		{"anonymous read", "", "GET https://api.example/", "", "", "api.example/"},
		{"not a credential's field", "", "GET https://api.example/", "Origin: PLACEHOLDER", "", "api.example/ PLACEHOLDER"},
		{"another host", "", "GET https://b.example/", ours, "", "b.example/ PLACEHOLDER"},
		{"another Host header", "", "GET https://api.example/", ours + "|Host: b.example", "", "api.example/ " + secret},
		{"another port", "", "GET https://api.example:8443/", ours, "credential-foreign", ""},
		{"another key", "", "GET https://api.example/", "X-Api-Key: theirs", "credential-foreign", ""},
		{"a second key", "", "POST https://api.example/", ours + "|X-Api-Key: theirs", "credential-foreign", ""},
		{"a second kind", "", "POST https://api.example/", ours + "|Authorization: Bearer theirs", "credential-foreign", ""},
		{"a cookie", "", "POST https://api.example/", ours + "|Cookie: session=theirs", "credential-foreign", ""},
		{"a key in the query", "", "POST https://api.example/?access_token=theirs", ours, "credential-foreign", ""},
		{"another password", "", "GET https://api.example/", "Authorization: " + basic("PLACEHOLDER:theirs"), "credential-foreign", ""},
		{"anonymous write", "", "POST https://api.example/", "", "credential-missing", ""},
		{"a key that is dropped on the way", "", "POST https://api.example/", ours + "|Connection: X-Api-Key", "credential-missing", ""},
		{"no TLS", "", "GET http://api.example:443/", ours, "credential-cleartext", ""},
		{"in scope", ",method=get,method=POST,path=/a,path=/b/,ttl=1h", "GET https://api.example/b/c", ours, "", "api.example/b/c " + secret},
		{"method", ",method=GET", "DELETE https://api.example/", ours, "credential-scope", ""},
		{"method override", ",method=GET", "GET https://api.example/", ours + "|X-HTTP-Method-Override: DELETE", "credential-scope", ""},
		{"path", ",path=/a", "GET https://api.example/ab", ours, "credential-scope", ""},
		{"dots", ",path=/a", "GET https://api.example/a/%2e%2e/b", ours, "credential-scope", ""},
		{"dots twice encoded", ",path=/a", "GET https://api.example/a/%252e%252e/b", ours, "credential-scope", ""},
		{"lifetime", ",ttl=1ns", "GET https://api.example/", ours, "credential-expired", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t, "*.example", "*.example:8443", "KEY=api.example"+test.options)
			answer := r.do(test.request, strings.FieldsFunc(test.headers, func(r rune) bool { return r == '|' })...)
			r.expect(t, answer, test.reason, strings.FieldsFunc(test.seen, func(rune) bool { return false })...)
			for _, leak := range []string{secret, url.QueryEscape(secret), basic("me:" + secret)} {
				if strings.Contains(answer, leak) || strings.Contains(test.request, "api.") && strings.Contains(answer, "Set-Cookie") {
					t.Errorf("the guest was told %s", answer)
				}
			}
		})
	}
}

func TestNoPartOfAnAnswerHoldsTheSecret(t *testing.T) {
	r := newRig(t, "KEY=api.example", "b.example")
	var early textproto.MIMEHeader
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
		early = header
		return nil
	}})
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://api.example/everywhere", nil)
	sandboxtest.Must(t, err)
	request.Header.Set("X-Api-Key", "PLACEHOLDER")
	response, err := r.client.Transport.RoundTrip(request)
	sandboxtest.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	sandboxtest.Must(t, err)
	r.expect(t, response.Status, "", "api.example/everywhere "+secret) // and the proxy followed no redirect
	if told := fmt.Sprint(early, response.Header, string(body), response.Trailer); strings.Contains(told, "secret") || strings.Count(told, "PLACEHOLDER") != 5 {
		t.Errorf("the guest was told %s", told)
	}
}

func TestScopesForOneHostAddUp(t *testing.T) {
	for request, status := range map[string]string{"GET /a": "200", "POST /b": "200", "POST /a": "403"} {
		r := newRig(t, "KEY=api.example,method=GET", "KEY=api.example,method=POST,path=/b")
		if answer := r.do(strings.Replace(request, " ", " https://api.example", 1), "X-Api-Key: PLACEHOLDER"); !strings.HasPrefix(answer, status) {
			t.Errorf("%s: answered %s", request, answer)
		}
	}
}

func TestTheSecretGoesOnlyToAVerifiedServer(t *testing.T) {
	r := newRig(t, "KEY=api.example")
	r.Roots = nil
	answer := r.do("GET https://api.example/", "X-Api-Key: PLACEHOLDER")
	if r.expect(t, answer, ""); !strings.HasPrefix(answer, "502 ") {
		t.Errorf("answered %s", answer)
	}
}

// Codex speaks to its API over a WebSocket.
func TestAnUpgradeIsSwappedAndJoined(t *testing.T) {
	r := newRig(t, "KEY=api.example")
	r.expect(t, r.do("GET https://api.example/", "Connection: Upgrade", "Upgrade: echo"), "credential-missing")
	request, err := http.NewRequest(http.MethodGet, "https://api.example/", nil)
	sandboxtest.Must(t, err)
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Key": {"x"}, "X-Api-Key": {"PLACEHOLDER"}}
	request.Header.Set("Sec-Websocket-Extensions", "permessage-deflate")
	response, err := r.client.Do(request)
	sandboxtest.Must(t, err)
	defer response.Body.Close()
	r.expect(t, response.Status, "", "api.example/ "+secret)
	_, err = io.WriteString(response.Body.(io.Writer), "ping")
	sandboxtest.Must(t, err)
	if echo, _ := io.ReadAll(response.Body); string(echo) != "\x89\x00\x81\x0fpingPLACEHOLDER" {
		t.Errorf("got %q", echo)
	}
	if answer := r.do("GET https://api.example/", "Connection: Upgrade", "Upgrade: other", "X-Api-Key: PLACEHOLDER"); !strings.Contains(answer, "only be upgraded") {
		t.Errorf("another protocol: %s", answer)
	}
}

func TestWebSocketFramesOfEachLength(t *testing.T) {
	read := func(frames string) (string, error) {
		out, err := io.ReadAll(&webSocket{frames: bufio.NewReader(strings.NewReader(frames)), hide: swap{}.hide})
		return string(out), err
	}
	for head, length := range map[string]int{"\x82\x7d": 125, "\x82\x7e\x00\x7e": 126, "\x82\x7f\x00\x00\x00\x00\x00\x01\x00\x00": 1 << 16} {
		sent := head + strings.Repeat("x", length)
		if got, err := read(sent); got != sent || err != nil {
			t.Errorf("%d bytes: %v", length, err)
		}
	}
	for _, bad := range []string{"\xc1\x01x", "\x81\x81maskx", "\x82\x7f\xff\x00\x00\x00\x00\x00\x00\x00"} {
		if got, err := read(bad); got != "" || err == nil {
			t.Errorf("%q gave %q", bad, got)
		}
	}
}

func TestReplacer(t *testing.T) {
	const text = "aab aaab abaab aa"
	for _, reader := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text)), iotest.DataErrReader(strings.NewReader(text))} {
		sandboxtest.Must(t, iotest.TestReader(&replacer{ReadCloser: io.NopCloser(reader), from: []byte("aab"), to: []byte("[gone]")}, []byte("[gone] a[gone] ab[gone] aa")))
	}
}

func TestInvalidCredentials(t *testing.T) {
	for _, spec := range []string{"", "KEY", "KEY=", "=a.example", "K-Y=a.example", "KEY=*.example", "KEY=a.example,ttl=soon", "KEY=a.example,path=v1", "KEY=a.example,path=/v1/*", "KEY=a.example,methd=GET"} {
		if _, err := ParseCredential(spec, nil); err == nil {
			t.Errorf("%q was taken", spec)
		}
	}
}

func TestMinting(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("only Linux has a sandbox")
	}
	count := t.TempDir() + "/count"
	m := &minter{command: "printf x >> " + count + "; cat " + count + "; echo"}
	for _, step := range []struct {
		later time.Duration
		want  string
	}{{0, "x"}, {0, "x"}, {remintAfter, "xx"}} {
		m.minted = m.minted.Add(-step.later)
		if got, err := m.secret(t.Context()); got != step.want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, step.want)
		}
	}
	for command, want := range map[string]string{"echo a,b; exit 3": "exit status 3", "true": "one line"} {
		c, err := ParseCredential("KEY=a.example,command="+command, nil)
		sandboxtest.Must(t, err)
		_, err = c.Secret(t.Context())
		sandboxtest.WantError(t, err, want)
	}
	_, err := (&minter{command: "echo log in first >&2; false"}).secret(t.Context())
	if hints := hint.Of(err); len(hints) != 1 || hints[0] != "it said: log in first" || strings.Contains(err.Error(), "log in") {
		t.Errorf("got %v, with the hints %q", err, hints)
	}
}
