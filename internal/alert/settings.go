package alert

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/config"
	"github.com/doorseal/doorseal/internal/seal/trust"
	"github.com/doorseal/doorseal/scanner/fact"
)

const (
	fileName         = "watch.yaml"
	defaultHeartbeat = 5 * time.Minute
)

// Settings name a fleet's receivers. They come from flags and from the user's
// and the system's watch.yaml, and never from a project.
type Settings struct {
	Version   int           `yaml:"version"`
	Sinks     []Sink        `yaml:"sinks"`
	Heartbeat time.Duration `yaml:"heartbeat"`
}

// A Sink is one receiver.
type Sink struct {
	// Type is "otlp", "syslog" or "webhook".
	Type    string            `yaml:"type"`
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers"`
	// CA is a file of the certificates to trust in place of the system's.
	CA string `yaml:"ca"`
}

// LoadSettings joins the system's settings, the user's and those given. None can take
// away another's sink, and the shortest heartbeat holds.
func LoadSettings(given Settings) (Settings, error) {
	var all Settings
	for _, dir := range trust.Dirs() {
		var s Settings
		if err := config.ReadFile(filepath.Join(dir, fileName), &s, func() error { return all.add(s, dir) }); err != nil {
			return all, err
		}
	}
	err := all.add(given, "")
	return all, err
}

func (s *Settings) add(more Settings, dir string) error {
	if more.Heartbeat != 0 {
		if more.Heartbeat < time.Second {
			return errors.New("the heartbeat must be a duration of at least 1s")
		}
		s.Heartbeat = min(cmp.Or(s.Heartbeat, more.Heartbeat), more.Heartbeat)
	}
	for _, sink := range more.Sinks {
		if sink.CA != "" && !filepath.IsAbs(sink.CA) {
			sink.CA = filepath.Join(dir, sink.CA)
		}
		if _, err := sink.receiver(); err != nil {
			return err
		}
		if !slices.ContainsFunc(s.Sinks, func(other Sink) bool { return other.id() == sink.id() }) {
			s.Sinks = append(s.Sinks, sink)
		}
	}
	return nil
}

func (s Settings) heartbeat() time.Duration { return cmp.Or(s.Heartbeat, defaultHeartbeat) }

// id names the sink's queue.
func (s Sink) id() string { return s.Type + "-" + fact.Digest(s.URL)[:16] }

// String leaves out all of the URL that may be a secret.
func (s Sink) String() string {
	if u, err := url.Parse(s.URL); err == nil && u.Host != "" {
		return "the " + s.Type + " receiver at " + u.Host
	}
	return "the " + s.Type + " receiver"
}

func (s Sink) receiver() (receiver, error) {
	schemes := []string{"https", "http"}
	if s.Type == "syslog" {
		schemes = []string{"tls", "tcp", "udp"}
	} else if s.Type != "otlp" && s.Type != "webhook" {
		return nil, fmt.Errorf("unknown type of sink %q: use otlp, syslog or webhook", s.Type)
	}
	u, err := url.Parse(s.URL)
	if err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme) {
		return nil, fmt.Errorf("%s needs a URL that starts with %s:// and names a host", s, strings.Join(schemes, ":// or "))
	}
	secure := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA != "" {
		secure.RootCAs = x509.NewCertPool()
		if pem, _ := os.ReadFile(s.CA); !secure.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("cannot read a certificate from %s", s.CA)
		}
	}
	switch s.Type {
	case "syslog":
		return newSyslog(u, secure), nil
	case "otlp":
		return newOTLP(u, s.Headers, secure), nil
	}
	return webhook{newEndpoint(u, s.Headers, secure)}, nil
}
