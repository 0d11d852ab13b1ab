// Package company is a company's proxy for tests. It wants a password, inspects TLS under a CA of
// its own, and answers for every host itself, so nothing leaves loopback.
package company

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/wire"
)

// A Proxy runs until its test ends.
type Proxy struct {
	URL *url.URL
	// CA is its certificate, in PEM.
	CA []byte
	// Plain and Secure are the addresses at which the sites answer without the proxy.
	Plain, Secure string
}

// Start serves sites, under any name.
func Start(t testing.TB, sites http.Handler) *Proxy {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	from, until := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: "company"}, NotBefore: from, NotAfter: until, SubjectKeyId: []byte{1},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	plain, secure := httptest.NewServer(sites), httptest.NewUnstartedServer(sites)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.TLS = &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		site := &x509.Certificate{Subject: pkix.Name{CommonName: "site"}, DNSNames: []string{hello.ServerName}, NotBefore: from, NotAfter: until}
		der, err := x509.CreateCertificate(rand.Reader, site, ca, key.Public(), key)
		return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
	}}
	secure.StartTLS()
	p := &Proxy{
		CA:    pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		Plain: plain.Listener.Addr().String(), Secure: secure.Listener.Addr().String(),
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("staff:pass")):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			p.tunnel(w)
		default:
			sites.ServeHTTP(w, r)
		}
	}))
	p.URL = &url.URL{Scheme: "http", User: url.UserPassword("staff", "pass"), Host: proxy.Listener.Addr().String()}
	t.Cleanup(func() { proxy.Close(); plain.Close(); secure.Close() })
	return p
}

func (p *Proxy) tunnel(w http.ResponseWriter) {
	site, err := net.Dial("tcp", p.Secure)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		wire.Join(client, site)
	}
}
