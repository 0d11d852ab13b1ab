package alert

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"
)

// syslog sends RFC 5424 messages whose text is the record's JSON.
type syslog struct {
	scheme, address string
	secure          *tls.Config
}

func newSyslog(u *url.URL, secure *tls.Config) syslog {
	port := "514"
	if u.Scheme == "tls" {
		port = "6514"
	}
	return syslog{u.Scheme, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)), secure}
}

func (s syslog) deliver(ctx context.Context, records []record) (int, error) {
	conn, err := s.dial(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for i, r := range records {
		message := syslogMessage(r)
		if s.scheme != "udp" {
			message = fmt.Appendf(nil, "%d %s", len(message), message) // RFC 6587's octet counting
		}
		if _, err := conn.Write(message); errors.Is(err, syscall.EMSGSIZE) {
			return i + 1, errRejected
		} else if err != nil {
			return 0, err
		}
	}
	return len(records), confirm(conn)
}

func (s syslog) dial(ctx context.Context) (net.Conn, error) {
	if s.scheme == "tls" {
		return (&tls.Dialer{Config: s.secure}).DialContext(ctx, "tcp", s.address)
	}
	return new(net.Dialer).DialContext(ctx, s.scheme, s.address)
}

// confirm stands in for the receipt that syslog lacks. A server that has read it all hangs
// up in turn, one that has not resets the connection, and a closed UDP port is reported.
func confirm(conn net.Conn) error {
	timeout := 100 * time.Millisecond
	if stream, ok := conn.(interface{ CloseWrite() error }); ok {
		if err := stream.CloseWrite(); err != nil {
			return err
		}
		timeout = 2 * time.Second
	}
	err := conn.SetReadDeadline(time.Now().Add(timeout))
	if err == nil {
		_, err = io.Copy(io.Discard, conn)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

func syslogMessage(r record) []byte {
	const auth = 4
	level := []int{6, 4, 3, 2}[max(severity(r.Event).Rank(), 0)] // info, warning, err, crit
	name := strings.Map(func(c rune) rune {
		if c <= ' ' || c > '~' {
			return '-'
		}
		return c
	}, cmp.Or(r.Host.Name, "-"))
	return fmt.Appendf(nil, "<%d>1 %s %s doorseal - %s - %s", 8*auth+level, r.Time.Format("2006-01-02T15:04:05.000000Z07:00"),
		name, r.Kind, bytes.TrimSpace(jsonLine(r)))
}
