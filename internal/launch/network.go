package launch

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/backend"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/launch/egress"
	"github.com/doorseal/doorseal/internal/wire"
)

// A Network is one run's ways in and out.
type Network struct {
	// Credentials may be changed until Open.
	Credentials []*egress.Credential
	rules       []egress.Rule
	ports       []publishedPort
	console     Console

	proxy     *egress.Proxy
	listeners []net.Listener
	log       egress.Log
	mutex     sync.Mutex
	notices   []string
}

type publishedPort struct{ outside, inside uint64 }

// NewNetwork parses grants, and opens nothing.
func NewNetwork(grants Grants, console Console) (*Network, error) {
	n := &Network{console: console}
	for _, spec := range grants.Allow {
		rules, err := egress.ParseRules(spec)
		if err != nil {
			return nil, fmt.Errorf("--allow: %w", err)
		}
		n.rules = append(n.rules, rules...)
	}
	for _, spec := range grants.Credential {
		credential, err := egress.ParseCredential(spec, os.Getenv)
		if err != nil {
			return nil, fmt.Errorf("--credential: %w", err)
		}
		// One variable holds one placeholder, whichever of its hosts it is sent to.
		if i := slices.IndexFunc(n.Credentials, func(c *egress.Credential) bool { return c.Name == credential.Name }); i >= 0 {
			credential.Placeholder = n.Credentials[i].Placeholder
		}
		n.Credentials = append(n.Credentials, credential)
	}
	for _, spec := range grants.Publish {
		first, second, both := strings.Cut(spec, ":")
		if !both {
			second = first
		}
		outside, outsideErr := strconv.ParseUint(first, 10, 16)
		inside, insideErr := strconv.ParseUint(second, 10, 16)
		if outsideErr != nil || insideErr != nil || inside == 0 || inside == egress.Port {
			return nil, fmt.Errorf("--publish: %q is not PORT or HOSTPORT:PORT, for a PORT other than the proxy's %d", spec, egress.Port)
		}
		n.ports = append(n.ports, publishedPort{outside, inside})
	}
	return n, nil
}

// Open does all that can fail on the host, so that it fails before a sandbox starts.
func (n *Network) Open(ctx context.Context, project string) (err error) {
	for _, credential := range n.Credentials {
		if _, err := credential.Secret(ctx); err != nil {
			return fmt.Errorf("credential %s: %w", credential.Name, err)
		}
	}
	config := egress.Config{
		Allow: n.rules, Credentials: n.Credentials, Record: n.record,
		Upstream: http.ProxyFromEnvironment, Resolve: net.DefaultResolver.LookupNetIP, Dial: new(net.Dialer).DialContext,
	}
	if len(n.rules)+len(n.Credentials) > 0 {
		if config.Roots, err = egress.HostRoots(os.Getenv); err != nil {
			return err
		}
	}
	for _, port := range n.ports {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port.outside))
		if err != nil {
			return hint.With(fmt.Errorf("--publish: %w", err), fmt.Sprintf("choose another port of this machine with --publish HOSTPORT:%d", port.inside))
		}
		n.listeners = append(n.listeners, listener)
	}
	n.log.Project = project
	n.proxy, err = egress.New(config)
	return err
}

// Attach publishes the ports, and makes the proxy the way out of a sandbox that has run nothing yet.
func (n *Network) Attach(box backend.Sandbox) error {
	for i, listener := range n.listeners {
		n.console.Say(fmt.Sprintf("the sandbox's port %d is at %s", n.ports[i].inside, listener.Addr()))
		go publish(listener, box, int(n.ports[i].inside))
	}
	listener, err := box.Listen(egress.Port)
	if err != nil {
		return fmt.Errorf("opening the proxy's port: %w", err)
	}
	go n.proxy.Serve(listener)
	for port := range n.proxy.Loopback() {
		listener, err := box.Listen(port)
		if err != nil {
			return hint.With(fmt.Errorf("opening the host's port %d: %w", port, err),
				fmt.Sprintf("serve it on another port: inside, %d is the proxy's, and those below 1024 may be closed", egress.Port))
		}
		go n.proxy.ServeLoopback(listener, port)
	}
	return box.Provision(n.proxy.Inside())
}

// publish joins the connections of a listener on the host to a port in the sandbox, until the listener is closed.
func publish(listener net.Listener, box backend.Sandbox, port int) {
	wire.ServeEach(listener, func(outside net.Conn) {
		if inside, err := box.Dial(port); err == nil {
			wire.Join(outside, inside)
		} else {
			_ = outside.Close() // nothing listens there yet
		}
	})
}

func (n *Network) record(decision egress.Decision) error {
	if !decision.Allowed {
		n.notice("denied: " + decision.Message)
	}
	err := n.log.Record(decision)
	if err != nil {
		n.notice("denied: nothing gets out while the log cannot be written: " + err.Error())
	}
	return err
}

// notice tells the user of something once. At a terminal it waits for Close, as the command may own the screen.
func (n *Network) notice(message string) {
	const limit = 20
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if len(n.notices) > limit || slices.Contains(n.notices, message) {
		return
	}
	if len(n.notices) == limit {
		folder, _ := egress.LogFolder()
		message = "further denials are only in the log, in " + folder
	}
	if n.notices = append(n.notices, message); !n.console.OnScreen() {
		n.console.Say(message)
	}
}

// Close closes the ports and the log, and says what had to wait.
func (n *Network) Close() {
	for _, listener := range n.listeners {
		_ = listener.Close()
	}
	_ = n.log.Close() // each line was written by itself
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for i := 0; i < len(n.notices) && n.console.OnScreen(); i++ {
		n.console.Say(n.notices[i])
	}
}
