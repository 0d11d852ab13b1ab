package wire

import (
	"io"
	"net"
	"sync"
	"time"
)

// Requests about the guest's loopback, each with a port. After the answer to Accept or Dial, the
// stream carries that connection's bytes, with no frames.
const (
	KindListen Kind = 202
	KindAccept Kind = 203 // answered when a connection comes
	KindDial   Kind = 204
)

// maxConnections bounds the sockets and buffers that a guest can tie up through one listener.
const maxConnections = 256

// Listen makes the guest listen on a loopback port, and hands its connections to the host.
func (c *Client) Listen(port int) (net.Listener, error) {
	return &listener{c, port, make(chan struct{}, maxConnections)}, c.call(KindListen, port)
}

// Dial connects to a loopback port in the guest.
func (c *Client) Dial(port int) (net.Conn, error) {
	stream, err := c.open(KindDial, port, new(struct{}))
	if err != nil {
		return nil, err
	}
	return stream.connection(func() {}), nil
}

// A listener lasts as long as the guest.
type listener struct {
	client *Client
	port   int
	slots  chan struct{}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case l.slots <- struct{}{}:
	case <-l.client.session.CloseChan():
		return nil, ErrGone
	}
	stream, err := l.client.open(KindAccept, l.port, new(struct{}))
	if err != nil {
		return nil, err
	}
	return stream.connection(func() { <-l.slots }), nil
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: l.port} }
func (*listener) Close() error     { return nil }

// Conn returns the rest of the stream as a connection.
func (s *Stream) Conn() net.Conn { return s.connection(func() {}) }

// connection calls gone once both sides have closed, as only then are the stream's buffers freed.
func (s *Stream) connection(gone func()) net.Conn {
	return &connection{Conn: s.conn.(net.Conn), gone: gone}
}

type connection struct {
	net.Conn
	gone    func()
	closing sync.Once
}

// CloseWrite is all that yamux's Close does.
func (c *connection) CloseWrite() error { return c.Conn.Close() }

func (c *connection) Close() error {
	c.closing.Do(func() {
		go func() {
			defer c.gone()
			_ = c.SetReadDeadline(time.Time{})
			_, _ = io.Copy(io.Discard, c.Conn)
		}()
	})
	return c.Conn.Close()
}

// ServeEach has a goroutine serve each of a listener's connections, until the listener ends.
func ServeEach(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go serve(conn)
	}
}

// Join copies between two connections until both have ended, and closes them. The end of one
// direction is passed on by itself, as some clients finish sending before they read.
func Join(a, b net.Conn) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	defer closeBoth()
	var both sync.WaitGroup
	for _, way := range [][2]net.Conn{{a, b}, {b, a}} {
		both.Go(func() {
			_, err := io.Copy(way[0], way[1])
			if half, ok := way[0].(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
				closeBoth()
			}
		})
	}
	both.Wait()
}
