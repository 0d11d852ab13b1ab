package egress

import (
	"encoding/base64"
	"fmt"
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
	r.Header.Del("Accept-Encoding")          // the transport then decompresses, and the answer can be read
	r.Header.Del("Sec-Websocket-Extensions") // nor are messages then compressed
	return s, nil
}

func (s *swap) field(r *http.Request, credentials []*Credential, to target, value string) (string, error) {
	if value == "" {
		return "", nil
	}
	token, rewrap := unwrap(value)
	ours := slices.DeleteFunc(slices.Clone(credentials), func(c *Credential) bool { return c.Placeholder != token || c.host != to })
	if len(ours) == 0 {
		return "", &denial{"credential-foreign", fmt.Sprintf("a request to %s carried a credential other than the placeholder from --credential", to.Host)}
	}
	s.name = ours[0].Name
	i := slices.IndexFunc(ours, func(c *Credential) bool { return c.covers(r) == nil })
	if i < 0 {
		return "", ours[0].covers(r)
	}
	secret, err := ours[i].Secret(r.Context())
	if err != nil {
		return "", &denial{"credential-unavailable", fmt.Sprintf("credential %s: %v", s.name, err)}
	}
	sent := rewrap(secret)
	for _, pair := range [][2]string{
		{secret, token}, {url.QueryEscape(secret), token}, {strings.ReplaceAll(secret, "/", `\/`), token}, // as some write JSON
		{strings.TrimPrefix(sent, "Basic "), strings.TrimPrefix(value, "Basic ")},
	} {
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
