package sandbox

import (
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/sandbox/egress"
	"github.com/doorseal/doorseal/internal/sandbox/wire"
)

// Furnish adds variables for later commands, and files to the home. It is for before the first command.
func (s *Sandbox) Furnish(env []string, files []wire.HomeFile) error {
	for _, variable := range env {
		name, _, _ := strings.Cut(variable, "=")
		s.env = append(slices.DeleteFunc(s.env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), variable)
	}
	for _, file := range files {
		if err := s.client.PutHome(file); err != nil {
			return fmt.Errorf("copying ~/%s in: %w", file.Name, err)
		}
	}
	return nil
}

// PrependPath has later commands look in a folder first.
func (s *Sandbox) PrependPath(dir string) {
	for i, variable := range s.env {
		if rest, ok := strings.CutPrefix(variable, "PATH="); ok {
			s.env[i] = "PATH=" + dir + ":" + rest
		}
	}
}

// ReadHome returns a tar archive that should hold the home's files that match the patterns.
// The guest may send anything, and may stall.
func (s *Sandbox) ReadHome(patterns []string) (io.ReadCloser, error) {
	return s.client.GetHome(patterns)
}

// Connect makes the proxy the sandbox's way out. It is for before the first command.
func (s *Sandbox) Connect(proxy *egress.Proxy) error {
	listener, err := s.client.Listen(egress.Port)
	if err != nil {
		return fmt.Errorf("opening the proxy's port: %w", err)
	}
	go proxy.Serve(listener)
	for port := range proxy.Loopback() {
		listener, err := s.client.Listen(port)
		if err != nil {
			return hint.With(fmt.Errorf("opening the host's port %d: %w", port, err),
				fmt.Sprintf("serve it on another port: inside, %d is the proxy's, and those below 1024 may be closed", egress.Port))
		}
		go proxy.ServeLoopback(listener, port)
	}
	return s.Furnish(proxy.Inside())
}

// Publish joins the connections of a listener on the host to a loopback port in the sandbox,
// until the listener is closed.
func (s *Sandbox) Publish(listener net.Listener, port int) {
	for {
		outside, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			if inside, err := s.client.Dial(port); err == nil {
				wire.Join(outside, inside)
			} else {
				_ = outside.Close() // nothing listens there yet
			}
		}()
	}
}
