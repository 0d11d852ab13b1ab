package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/attest"
	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/mcp"
	"github.com/doorseal/doorseal/internal/mcp/pin"
	"github.com/doorseal/doorseal/internal/sandbox"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/internal/watch/alert"
)

type proxyFlags struct {
	mcp.Limits
	project, url, bearerEnv string
	headers, headerEnvs     []string
	notify                  bool
}

func mcpProxyCommand() *cobra.Command {
	var f proxyFlags
	cmd := &cobra.Command{
		Use:   "proxy NAME (-- CMD… | --url URL)",
		Short: "Stand between a client and a server, and hide what differs from the server's pin",
		Long: `Stand between a client and a server. A tool, a prompt or instructions that are new or differ from
the server's sealed pin are hidden from the client, and calls to them are refused.`,
		Example: "  doorseal mcp proxy files -- npx -y @modelcontextprotocol/server-filesystem .\n  doorseal mcp proxy docs --url https://mcp.example/mcp",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.validate(cmd, args); err != nil {
				return err
			}
			return f.serve(cmd, args[0], args[1:])
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.project, "project", "", "take pins from the seal of this `DIR` (default: the nearest sealed folder from here upwards)")
	flags.StringVar(&f.url, "url", "", "reach the server at this `URL`, over streamable HTTP")
	flags.StringArrayVar(&f.headers, "header", nil, "send `'NAME: VALUE'` with each request")
	flags.StringArrayVar(&f.headerEnvs, "header-env", nil, "send a header whose value is in a variable: `NAME=VARIABLE`")
	flags.StringVar(&f.bearerEnv, "bearer-env", "", "send the bearer token in this `VARIABLE`")
	flags.DurationVar(&f.Timeout, "timeout", time.Minute, "how long the server has for its handshake, and for a listing")
	flags.DurationVar(&f.CallTimeout, "call-timeout", 10*time.Minute, "how long it has for any other request; 0 is for ever")
	flags.DurationVar(&f.Recheck, "recheck", time.Second, "list the server's tools again before a call, if the last listing is older than this")
	flags.BoolVar(&f.notify, "notify", true, "show a desktop notification when something is hidden")
	flags.StringArray("was", nil, `what "mcp unwrap" needs to restore the entry`)
	flags.Lookup("was").Hidden = true
	return cmd
}

func (f *proxyFlags) validate(cmd *cobra.Command, args []string) error {
	local, remote := len(args) > 1 && cmd.ArgsLenAtDash() == 1 && f.url == "", len(args) == 1 && cmd.ArgsLenAtDash() != 0 && f.url != ""
	switch {
	case !local && !remote:
		return hint.With(errors.New("give the server's name, and either its command or its address"),
			"doorseal mcp proxy NAME -- CMD…", "doorseal mcp proxy NAME --url URL")
	case local && (len(f.headers)+len(f.headerEnvs) > 0 || f.bearerEnv != ""):
		return errors.New("headers need --url")
	case f.Timeout <= 0 || f.CallTimeout < 0 || f.Recheck < 0:
		return errors.New("--timeout must be positive, and --call-timeout and --recheck not negative")
	}
	return nil
}

func (f *proxyFlags) serve(cmd *cobra.Command, name string, argv []string) error {
	// A client that leaves must not end the proxy before that has ended the server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	project, pins, err := f.pins(name)
	var server mcp.Server
	if err == nil {
		server, err = f.connect(argv)
	}
	if err != nil {
		mcp.Decline(os.Stdin, os.Stdout, strings.Join(append([]string{err.Error()}, hint.Of(err)...), "; "))
		return err
	}

	var notified sync.Once
	var notifying sync.WaitGroup
	defer notifying.Wait()
	proxy := mcp.Proxy{Pins: pins, Limits: f.Limits, Tell: func(notice mcp.Notice) {
		fmt.Fprintf(os.Stderr, "doorseal: MCP server %s: %s\n", text.Visible(name), text.Visible(notice.Text))
		if notice.Hid.Kind == "" {
			return
		}
		notified.Do(func() {
			fmt.Fprintf(os.Stderr, "doorseal: hint: review what it now offers with \"doorseal mcp pin %s\", and approve that with \"doorseal seal\"\n", text.Visible(name))
			if f.notify { // few clients show a server's stderr
				notifying.Go(func() {
					_ = alert.Desktop([]string{project})("doorseal: MCP server "+text.Visible(name)+" has changed", text.Visible(text.Clip(notice.Text, 300))) // there may be no desktop
				})
			}
		})
	}}
	err = proxy.Serve(ctx, os.Stdin, os.Stdout, server)
	if interrupted, ok := errors.AsType[sandbox.Interrupted](err); ok {
		return &exitError{status: 128 + int(interrupted)}
	} else if err != nil {
		return fmt.Errorf("MCP server %s: %w", name, err)
	}
	return nil
}

// pins returns the project's folder, and the server's pins in its seals and the home's.
func (f *proxyFlags) pins(name string) (dir string, pins []pin.Pin, err error) {
	project, err := source.Open(cmp.Or(f.project, "."))
	if err != nil {
		return "", nil, err
	}
	if pins := lentPins(name); len(pins) > 0 {
		return project.Dir, pins, nil
	}
	if f.project == "" {
		project = nearestSealed(project)
	}
	pins, broken := gate.SealedPins(project, name, gate.Options{})
	if home, err := source.OpenHome(os.Getenv); err == nil {
		own, err := gate.SealedPins(home, name, gate.Options{})
		pins, broken = append(pins, own...), cmp.Or(broken, err)
	}
	switch {
	case len(pins) > 0:
		return project.Dir, pins, nil
	case broken != nil:
		return "", nil, hint.With(fmt.Errorf("MCP server %s not started: %w", name, broken), `see what is wrong with "doorseal verify"`)
	}
	return "", nil, hint.With(fmt.Errorf("MCP server %s not started: no seal of %s or of your home has a pin for it", name, project.Dir),
		fmt.Sprintf(`run "doorseal mcp pin %s" and "doorseal seal" in its project, or both with --home for a server of your own config`, name))
}

// nearestSealed returns the first folder with a seal from a tree's upwards, or else that tree.
func nearestSealed(start *source.Tree) *source.Tree {
	exists := func(path string) bool { _, err := os.Lstat(path); return err == nil }
	for dir := start.Dir; ; dir = filepath.Dir(dir) {
		if tree, err := source.Open(dir); err == nil && (exists(filepath.Join(dir, attest.LockName)) || exists(attest.RecordPath(tree))) {
			return tree
		}
		if dir == filepath.Dir(dir) {
			return start
		}
	}
}

func (f *proxyFlags) connect(argv []string) (mcp.Server, error) {
	if len(argv) > 0 {
		command := exec.Command(argv[0], argv[1:]...)
		command.Stderr = os.Stderr
		return mcp.Start(command)
	}
	endpoint := mcp.Endpoint{URL: f.url, Header: http.Header{}}
	for _, header := range f.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New("--header is not 'NAME: VALUE'") // it is not quoted, as it may be a token
		}
		endpoint.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	for _, header := range f.headerEnvs {
		name, variable, _ := strings.Cut(header, "=")
		value, set := os.LookupEnv(variable)
		if !set {
			return nil, fmt.Errorf("--header-env %s names no variable that is set", header)
		}
		endpoint.Header.Add(name, value)
	}
	if token := os.Getenv(f.bearerEnv); token != "" {
		endpoint.Header.Set("Authorization", "Bearer "+token)
	} else if f.bearerEnv != "" {
		return nil, fmt.Errorf("--bearer-env %s names no variable that is set", f.bearerEnv)
	}
	return mcp.Dial(endpoint, f.Timeout)
}
