package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/sandbox/egress"
	"github.com/doorseal/doorseal/internal/text"
)

// networkFlags open ways through a sandbox's walls.
type networkFlags struct {
	allow, credential, publish []string
	acceptGrants               bool
	// sealedGrants are what the project's config asks for, as far as a trusted seal covers it.
	sealedGrants map[string][]string
}

func (n *networkFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&n.allow, "allow", nil, "let the sandbox reach `HOST[:PORT]`, *.DOMAIN, or a preset such as @npm")
	flags.StringArrayVar(&n.credential, "credential", nil, "let the sandbox use a variable's secret at one host, without seeing it: `NAME=HOST`[,method=M][,path=/P][,ttl=30m][,command=C]")
	flags.StringArrayVar(&n.publish, "publish", nil, "show a server in the sandbox on this machine's loopback: `[HOSTPORT:]PORT`")
	flags.BoolVar(&n.acceptGrants, "accept-grants", false, "agree to the sandbox grants in the project's sealed .doorseal.yaml")
}

func (n *networkFlags) validate(tier string) error {
	if tier == sandbox.None && len(n.allow)+len(n.credential)+len(n.publish) > 0 {
		return errors.New("--allow, --credential and --publish need a sandbox, which --tier none is not")
	}
	_, err := n.parse()
	return err
}

// A network is one run's ways in and out.
type network struct {
	rules       []egress.Rule
	credentials []*egress.Credential
	ports       [][2]uint64 // the host's, then the guest's

	proxy     *egress.Proxy
	listeners []net.Listener
	log       egress.Log
	mutex     sync.Mutex
	notices   []string
}

func (n *networkFlags) parse() (*network, error) {
	w := &network{}
	for _, spec := range n.allow {
		rules, err := egress.ParseRules(spec)
		if err != nil {
			return nil, fmt.Errorf("--allow: %w", err)
		}
		w.rules = append(w.rules, rules...)
	}
	for _, spec := range n.credential {
		credential, err := egress.ParseCredential(spec, os.Getenv)
		if err != nil {
			return nil, fmt.Errorf("--credential: %w", err)
		}
		// One variable holds one placeholder, whichever of its hosts it is sent to.
		if i := slices.IndexFunc(w.credentials, func(c *egress.Credential) bool { return c.Name == credential.Name }); i >= 0 {
			credential.Placeholder = w.credentials[i].Placeholder
		}
		w.credentials = append(w.credentials, credential)
	}
	for _, spec := range n.publish {
		first, second, both := strings.Cut(spec, ":")
		if !both {
			second = first
		}
		outside, outsideErr := strconv.ParseUint(first, 10, 16)
		inside, insideErr := strconv.ParseUint(second, 10, 16)
		if outsideErr != nil || insideErr != nil || inside == 0 || inside == egress.Port {
			return nil, fmt.Errorf("--publish: %q is not PORT or HOSTPORT:PORT, for a PORT other than the proxy's %d", spec, egress.Port)
		}
		w.ports = append(w.ports, [2]uint64{outside, inside})
	}
	return w, nil
}

// open does all that can fail on the host, so that it fails before a sandbox starts.
func (w *network) open(ctx context.Context, project string) (err error) {
	for _, credential := range w.credentials {
		if _, err := credential.Secret(ctx); err != nil {
			return fmt.Errorf("credential %s: %w", credential.Name, err)
		}
	}
	config := egress.Config{
		Allow: w.rules, Credentials: w.credentials, Record: w.record,
		Upstream: http.ProxyFromEnvironment, Resolve: net.DefaultResolver.LookupNetIP, Dial: new(net.Dialer).DialContext,
	}
	if len(w.rules)+len(w.credentials) > 0 {
		if config.Roots, err = egress.HostRoots(os.Getenv); err != nil {
			return err
		}
	}
	for _, port := range w.ports {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port[0]))
		if err != nil {
			return hint.With(fmt.Errorf("--publish: %w", err), fmt.Sprintf("choose another port of this machine with --publish HOSTPORT:%d", port[1]))
		}
		w.listeners = append(w.listeners, listener)
	}
	w.log.Project = project
	w.proxy, err = egress.New(config)
	return err
}

func (w *network) attach(box *sandbox.Sandbox) error {
	for i, listener := range w.listeners {
		fmt.Fprintf(os.Stderr, "doorseal: the sandbox's port %d is at %s\n", w.ports[i][1], listener.Addr())
		go box.Publish(listener, int(w.ports[i][1]))
	}
	return box.Connect(w.proxy)
}

func (w *network) record(decision egress.Decision) error {
	if !decision.Allowed {
		w.notice("denied: " + decision.Message)
	}
	err := w.log.Record(decision)
	if err != nil {
		w.notice("denied: nothing gets out while the log cannot be written: " + err.Error())
	}
	return err
}

// notice tells the user of something once. At a terminal it waits for close, as the command may own the screen.
func (w *network) notice(message string) {
	const limit = 20
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.notices) > limit || slices.Contains(w.notices, message) {
		return
	}
	if len(w.notices) == limit {
		folder, _ := egress.LogFolder()
		message = "further denials are only in the log, in " + folder
	}
	if w.notices = append(w.notices, message); !isTerminal(os.Stderr) {
		fmt.Fprintln(os.Stderr, "doorseal:", text.Visible(message))
	}
}

func (w *network) close() {
	for _, listener := range w.listeners {
		_ = listener.Close()
	}
	_ = w.log.Close() // each line was written by itself
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for i := 0; i < len(w.notices) && isTerminal(os.Stderr); i++ {
		fmt.Fprintln(os.Stderr, "doorseal:", text.Visible(w.notices[i]))
	}
}
