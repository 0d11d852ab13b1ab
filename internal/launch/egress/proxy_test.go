package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/company"
	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

const (
	public = "192.0.2.1"
	secret = "the/real+secret"
)

// A rig is a proxy whose resolver is a table, and whose dialler only ever reaches the test's own site.
type rig struct {
	*Proxy
	client  *http.Client
	company *company.Proxy
	names   map[string][]string

	mutex                 sync.Mutex
	looked, dialled, seen []string
	decisions             []Decision
}

func (r *rig) note(list *[]string, entry string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	*list = append(*list, entry)
}

// ServeHTTP is a site that echoes credentials, as error messages do.
func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	_, password, _ := request.BasicAuth()
	line := strings.Join(strings.Fields(fmt.Sprintln(request.Host+request.URL.RequestURI(), request.Header.Get("Authorization"),
		request.Header.Get("X-Api-Key"), password, request.Header.Get("Origin"))), " ")
	r.note(&r.seen, line)
	if protocol := request.Header.Get("Upgrade"); protocol != "" {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", protocol)
		// It echoes four bytes and the key, in two fragments with a ping between them.
		first, key := make([]byte, 4), request.Header.Get("X-Api-Key")+request.Header.Get("Sec-Websocket-Extensions")
		_, _ = io.ReadFull(conn, first)
		fmt.Fprintf(conn, "\x01\x07%s%s\x89\x00\x80%c%s", first, key[:3], len(key)-3, key[3:])
		return
	}
	w.Header().Set("X-Echo", line)
	if request.URL.Path == "/everywhere" {
		w.Header().Set("Location", "https://b.example/?"+line)
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Trailer", "X-Late")
		w.WriteHeader(http.StatusFound)
		fmt.Fprint(w, strings.ReplaceAll(line, "/", `\/`))
		w.Header().Set("X-Late", line)
		return
	}
	w.Header().Set("Set-Cookie", "session=1")
	fmt.Fprint(w, line)
}

// newRig takes values of --allow and, where they hold "=", of --credential.
func newRig(t *testing.T, specs ...string) *rig {
	t.Helper()
	r := &rig{names: map[string][]string{}}
	r.company = company.Start(t, r)
	config := Config{
		Roots:    r.company.CA,
		Upstream: http.ProxyURL(nil),
		Record: func(d Decision) error {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.decisions = append(r.decisions, d)
			return nil
		},
		Resolve: func(_ context.Context, _, host string) (found []netip.Addr, _ error) {
			r.note(&r.looked, host)
			for _, address := range r.names[host] {
				found = append(found, netip.MustParseAddr(address))
			}
			if found == nil {
				found = []netip.Addr{netip.MustParseAddr(public)}
			}
			return found, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			r.note(&r.dialled, address)
			switch {
			case address == r.company.URL.Host:
				return net.Dial("tcp", address)
			case strings.HasSuffix(address, ":80"):
				return net.Dial("tcp", r.company.Plain)
			}
			return net.Dial("tcp", r.company.Secure)
		},
	}
	for _, spec := range specs {
		if strings.Contains(spec, "=") {
			credential, err := ParseCredential(spec, func(string) string { return secret })
			sandboxtest.Must(t, err)
			credential.Placeholder = "PLACEHOLDER"
			config.Credentials = append(config.Credentials, credential)
			continue
		}
		rules, err := ParseRules(spec)
		sandboxtest.Must(t, err)
		config.Allow = append(config.Allow, rules...)
	}
	var err error
	r.Proxy, err = New(config)
	sandboxtest.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	sandboxtest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go r.Serve(listener)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(append(r.authority.pem(), r.company.CA...))
	r.client = &http.Client{Transport: &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()}), TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true,
	}}
	return r
}

// do sends "METHOD URL", with "Name: value" headers, and returns all that comes back.
func (r *rig) do(line string, headers ...string) string {
	method, address, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, address, nil)
	if err != nil {
		return err.Error()
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := r.client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintln(response.StatusCode, string(body), response.Header, err)
}

// expect checks the last decision, and what the site has seen. Reason is empty where it was allowed.
func (r *rig) expect(t *testing.T, answer, reason string, seen ...string) {
	t.Helper()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	last := r.decisions[len(r.decisions)-1]
	if last.Reason != reason || last.Allowed != (reason == "") || !slices.Equal(r.seen, seen) {
		t.Errorf("decided %+v, and the site saw %q; want %q and %q\nanswer: %s", last, r.seen, reason, seen, answer)
	}
}

func TestAllowlist(t *testing.T) {
	for _, test := range []struct{ allow, url, flag string }{
		{"a.example", "https://a.example/", ""},
		{"A.Example.", "http://a.example/", ""},
		{"a.example:8443", "https://a.example:8443/", ""},
		{"*.example", "https://b.a.example/", ""},
		{"*", "https://a.example/", ""},
		{"@pypi", "https://pypi.org/", ""},
		{"a.example", "https://b.example/", "--allow b.example opens"},
		{"a.example", "http://b.a.example/", "--allow b.a.example opens"},
		{"a.example", "https://a.example:22/", "--allow a.example:22 opens"},
		{"a.example:443", "http://a.example/", "--allow a.example opens"},
		{"*.a.example", "https://a.example/", "--allow a.example opens"},
		{"*.a.example", "https://nota.example/", "--allow nota.example opens"},
	} {
		r := newRig(t, test.allow)
		answer := r.do("GET " + test.url)
		if _, site, _ := strings.Cut(test.url, "//"); test.flag == "" {
			r.expect(t, answer, "", site)
			continue
		}
		r.expect(t, answer, "not-allowed")
		if !strings.Contains(answer, test.flag) || r.looked != nil || r.dialled != nil {
			t.Errorf("%v: looked up %v, dialled %v, and answered %s", test, r.looked, r.dialled, answer)
		}
	}
}

func TestInvalidRules(t *testing.T) {
	for _, spec := range []string{"", "@nope", "https://a.example", "a.example/x", "a.example:0", "a.example:65536", "a.example:", "a*.example", "*.", "a..example", "0x7f.1", "2130706433", "fe80::1%eth0", "a b", "é.example"} {
		if rules, err := ParseRules(spec); err == nil {
			t.Errorf("%q gave %v", spec, rules)
		}
	}
}

// The routes are only planned here: nothing is dialled.
func TestPrivateAddressesAreRefused(t *testing.T) {
	r := newRig(t, "*")
	for address := range strings.FieldsSeq(`127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255
		198.18.0.1 :: ::1 fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::`) {
		r.names["a.example"] = []string{address}
		for _, host := range []string{"a.example", address} {
			to, err := parseTarget(host, 443)
			sandboxtest.Must(t, err)
			_, err = r.route(t.Context(), "https", to)
			sandboxtest.WantError(t, err, "not a public address: --allow ")
		}
	}
}

func TestTheAddressCheckedIsTheAddressDialled(t *testing.T) {
	for _, test := range []struct{ also, want string }{{"10.0.0.1:22", public + ":443"}, {"10.0.0.1", "10.0.0.1:443"}} {
		r := newRig(t, "a.example", test.also)
		r.names["a.example"] = []string{"10.0.0.1", public}
		r.expect(t, r.do("GET https://a.example/"), "", "a.example/")
		if len(r.looked) != 1 || !slices.Equal(r.dialled, []string{test.want}) {
			t.Errorf("with %s: looked up %v and dialled %v", test.also, r.looked, r.dialled)
		}
	}
}

func TestATunnelLeadsToOneServer(t *testing.T) {
	r := newRig(t, "a.example")
	r.client.Transport.(*http.Transport).TLSClientConfig.ServerName = "b.example"
	r.expect(t, r.do("GET https://a.example/"), "other-server")
}

func TestCompanyProxy(t *testing.T) {
	r := newRig(t, "*.example", "KEY=api.example")
	r.Upstream = http.ProxyURL(r.company.URL)
	r.names["inner.example"] = []string{public, "10.0.0.1"}
	r.expect(t, r.do("GET https://inner.example/"), "private-address")
	r.Resolve = func(context.Context, string, string) ([]netip.Addr, error) { return nil, errors.New("no such host") }
	answers := r.do("GET https://a.example/") + r.do("GET http://b.example/") + r.do("GET https://api.example/", "X-Api-Key: PLACEHOLDER")
	r.expect(t, answers, "", "a.example/", "b.example/", "api.example/ "+secret)
	if got := slices.Compact(r.dialled); !slices.Equal(got, []string{r.company.URL.Host}) {
		t.Errorf("dialled %v", got)
	}
	r.Upstream = http.ProxyURL(&url.URL{Scheme: "http", Host: r.company.URL.Host}) // with no password
	if answer := r.do("GET https://a.example/"); !strings.Contains(answer, "the host's proxy: it answered 407") {
		t.Errorf("answered %s", answer)
	}
}

func TestNothingPassesUnlogged(t *testing.T) {
	r := newRig(t, "a.example")
	r.Record = func(Decision) error { return errors.New("disk full") }
	if answer := r.do("GET https://a.example/"); !strings.Contains(answer, "could not be logged") || r.dialled != nil {
		t.Errorf("dialled %v, and answered %s", r.dialled, answer)
	}
}

func TestLog(t *testing.T) {
	home := testenv.Home(t)
	t.Setenv("XDG_STATE_HOME", home)
	log := &Log{Project: "/p"}
	sandboxtest.Must(t, log.Record(Decision{Host: "a.example", Port: 443, Reason: "not-allowed"}))
	log.size = maxLogSize
	sandboxtest.WantError(t, log.Record(Decision{}), "full")
	sandboxtest.Must(t, log.Close())
	files, _ := filepath.Glob(filepath.Join(home, "doorseal", "egress", "*.jsonl"))
	data, err := os.ReadFile(strings.Join(files, " "))
	sandboxtest.Must(t, err)
	if line := string(data); !strings.HasPrefix(line, `{"schema":1,"time":"`) ||
		!strings.HasSuffix(line, `Z","project":"/p","allowed":false,"host":"a.example","port":443,"reason":"not-allowed"}`+"\n") {
		t.Errorf("logged %s", line)
	}
}

func TestHostRootsLeaveKeysOut(t *testing.T) {
	const certificate = "-----BEGIN CERTIFICATE-----\nY2VydA==\n-----END CERTIFICATE-----\n"
	env := map[string]string{"NODE_EXTRA_CA_CERTS": sandboxtest.Folder(t, map[string]string{"ca": strings.ReplaceAll(certificate, "CERTIFICATE", "PRIVATE KEY") + certificate}) + "/ca"}
	roots, err := HostRoots(func(name string) string { return env[name] })
	if err != nil || !strings.HasSuffix(string(roots), certificate) || strings.Contains(string(roots), "PRIVATE KEY") {
		t.Errorf("got %v, and roots that end in %s", err, roots[max(0, len(roots)-200):])
	}
}
