//go:build linux

package guest

import (
	"encoding/json"
	"fmt"
	"net"
	"sync"

	"github.com/doorseal/doorseal/internal/wire"
)

// ports holds the loopback listeners whose connections go to the host.
type ports struct{ listeners sync.Map }

func (p *ports) listen(port int) error {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err == nil {
		p.listeners.Store(port, listener)
	}
	return err
}

func (p *ports) accept(port int) (net.Conn, error) {
	listener, ok := p.listeners.Load(port)
	if !ok {
		return nil, fmt.Errorf("not listening on port %d", port)
	}
	return listener.(net.Listener).Accept()
}

// dial tries both loopback addresses, as a server that binds "localhost" may take either.
func dial(port int) (net.Conn, error) {
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return net.Dial("tcp", fmt.Sprint("[::1]:", port))
	}
	return conn, nil
}

// relay serves a request that turns its stream into a connection.
func relay(stream *wire.Stream, request []byte, open func(port int) (net.Conn, error)) error {
	var conn net.Conn
	var port int
	err := json.Unmarshal(request, &port)
	if err == nil {
		conn, err = open(port)
	}
	if err != nil {
		return err
	}
	_ = stream.SendJSON(wire.KindDone, struct{}{}) // Join notices a host that has gone
	wire.Join(conn, stream.Conn())
	return nil
}
