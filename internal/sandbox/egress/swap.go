package egress

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// guards reports whether the target is a credential's host. A name is one service on every port.
func (p *Proxy) guards(to target) bool {
	return slices.ContainsFunc(p.Credentials, func(c *Credential) bool {
		return c.host == to || c.host.Host == to.Host && !to.isLoopback()
	})
}

// A swap is what was done to one request, so that it can be undone in the answer.
type swap struct {
	name  string
	pairs [][2]string // what was sent, and what the guest had there
}

// swap puts the real secret in each field that holds its placeholder, and refuses any other
// credential. Only fields for credentials are touched, since a server may echo or store the rest.
func (p *Proxy) swap(r *http.Request, to target) (swap, error) {
	var s swap
	if r.URL.Scheme != "https" && !to.isLoopback() {
		return s, &denial{"credential-cleartext", fmt.Sprintf("%s has a credential, and so takes only https", to.Host)}
	}
	query := r.URL.Query()
	for _, part := range []struct {
		fields map[string][]string
		holds  func(name string) bool
	}{{query, isCredentialParameter}, {r.Header, isCredentialHeader}} {
		for name, values := range part.fields {
			for i := 0; part.holds(name) && i < len(values); i++ {
				var err error
				if values[i], err = s.field(r, p.Credentials, to, values[i]); err != nil {
					return s, err
				}
			}
		}
	}
	// A credential in a body cannot be recognised, so what has a body must come under the user's own.
	onlyReads := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.ContentLength == 0 && r.Header.Get("Upgrade") == ""
	if s.name == "" && !onlyReads {
		return s, &denial{"credential-missing", fmt.Sprintf("a request that sends data to %s must carry the placeholder from --credential", to.Host)}
	}
	if query.Encode() != r.URL.Query().Encode() {
		r.URL.RawQuery = query.Encode()
	}
	r.Trailer = nil
	r.Header.Del("Accept-Encoding") // the transport then decompresses, and the answer can be read
	return s, nil
}

func (s *swap) field(r *http.Request, credentials []*Credential, to target, value string) (string, error) {
	if value == "" {
		return "", nil
	}
	token, rewrap := unwrap(value)
	i := slices.IndexFunc(credentials, func(c *Credential) bool { return c.Placeholder == token && c.host == to })
	if i < 0 {
		return "", &denial{"credential-foreign", fmt.Sprintf("a request to %s carried a credential other than the placeholder from --credential", to.Host)}
	}
	s.name = credentials[i].Name
	if err := credentials[i].covers(r); err != nil {
		return "", err
	}
	secret, err := credentials[i].Secret(r.Context())
	if err != nil {
		return "", &denial{"credential-unavailable", fmt.Sprintf("credential %s: %v", s.name, err)}
	}
	sent := rewrap(secret)
	for _, pair := range [][2]string{{secret, token}, {url.QueryEscape(secret), token}, {strings.TrimPrefix(sent, "Basic "), strings.TrimPrefix(value, "Basic ")}} {
		if !slices.Contains(s.pairs, pair) {
			s.pairs = append(s.pairs, pair)
		}
	}
	return sent, nil
}

// unwrap returns the secret in a field's value, and a function that makes the value with another.
func unwrap(value string) (token string, rewrap func(string) string) {
	scheme, rest, _ := strings.Cut(value, " ")
	switch strings.ToLower(scheme) {
	case "bearer", "token", "apikey", "api-key", "key":
		return rest, func(secret string) string { return scheme + " " + secret }
	case "basic":
		decoded, _ := base64.StdEncoding.DecodeString(rest) // what is not valid matches no placeholder
		user, password, _ := strings.Cut(string(decoded), ":")
		basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
		if password == "" || password == "x-oauth-basic" {
			return user, func(secret string) string { return basic(secret + ":" + password) }
		}
		return password, func(secret string) string { return basic(user + ":" + secret) }
	}
	return value, func(secret string) string { return secret }
}

func isCredentialHeader(name string) bool {
	name = strings.ToLower(name)
	return !endsInAny(name, "idempotency-key sec-websocket-key") && endsInAny(name, "authorization auth cookie key token secret password")
}

func isCredentialParameter(name string) bool {
	name = strings.NewReplacer("-", "", "_", "", "$", "").Replace(strings.ToLower(name))
	return name == "key" || name == "token" || name == "sig" ||
		endsInAny(name, "auth authorization apikey accesstoken authtoken bearertoken privatetoken secret password signature")
}

func endsInAny(name, endings string) bool {
	return slices.ContainsFunc(strings.Fields(endings), func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func (s swap) hide(text string) string {
	for _, pair := range s.pairs {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// undo keeps an answer from handing the secret, or a session that stands for it, to the guest.
func (s swap) undo(response *http.Response) (*http.Response, error) {
	response.Header.Del("Set-Cookie")
	for _, values := range response.Header {
		for i := range values {
			values[i] = s.hide(values[i])
		}
	}
	if s.pairs == nil || response.StatusCode == http.StatusSwitchingProtocols || response.Body == http.NoBody {
		return response, nil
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
