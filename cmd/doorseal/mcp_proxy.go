package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/alert"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/interrupt"
	"github.com/doorseal/doorseal/internal/mcp"
	"github.com/doorseal/doorseal/internal/text"
)

type proxyFlags struct {
	mcp.Limits
	mcp.Target
	notify bool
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
			f.Name, f.Argv = args[0], args[1:]
			return f.serve(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Project, "project", "", "take pins from the seal of this `DIR` (default: the nearest sealed folder from here upwards)")
	flags.StringVar(&f.URL, "url", "", "reach the server at this `URL`, over streamable HTTP")
	flags.StringArrayVar(&f.Headers, "header", nil, "send `'NAME: VALUE'` with each request")
	flags.StringArrayVar(&f.HeaderVariables, "header-env", nil, "send a header whose value is in a variable: `NAME=VARIABLE`")
	flags.StringVar(&f.BearerVariable, "bearer-env", "", "send the bearer token in this `VARIABLE`")
	flags.DurationVar(&f.Timeout, "timeout", time.Minute, "how long the server has for its handshake, and for a listing")
	flags.DurationVar(&f.CallTimeout, "call-timeout", 10*time.Minute, "how long it has for any other request; 0 is for ever")
	flags.DurationVar(&f.Recheck, "recheck", time.Second, "list the server's tools again before a call, if the last listing is older than this")
	flags.BoolVar(&f.notify, "notify", true, "show a desktop notification when something is hidden")
	flags.StringArray("was", nil, `what "mcp unwrap" needs to restore the entry`)
	flags.Lookup("was").Hidden = true
	return cmd
}

func (f *proxyFlags) validate(cmd *cobra.Command, args []string) error {
	local, remote := len(args) > 1 && cmd.ArgsLenAtDash() == 1 && f.URL == "", len(args) == 1 && cmd.ArgsLenAtDash() != 0 && f.URL != ""
	switch {
	case !local && !remote:
		return hint.With(errors.New("give the server's name, and either its command or its address"),
			"doorseal mcp proxy NAME -- CMD…", "doorseal mcp proxy NAME --url URL")
	case local && (len(f.Headers)+len(f.HeaderVariables) > 0 || f.BearerVariable != ""):
		return errors.New("headers need --url")
	case f.Timeout <= 0 || f.CallTimeout < 0 || f.Recheck < 0:
		return errors.New("--timeout must be positive, and --call-timeout and --recheck not negative")
	}
	return nil
}

func (f *proxyFlags) serve(cmd *cobra.Command) error {
	// A client that leaves must not end the proxy before that has ended the server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := interrupt.Context(cmd.Context())
	defer stop()

	name := text.Visible(f.Name)
	var notified sync.Once
	var notifying sync.WaitGroup
	defer notifying.Wait()
	err := mcp.Serve(ctx, os.Stdin, os.Stdout, f.Target, f.Limits, func(project string, notice mcp.Notice) {
		fmt.Fprintf(os.Stderr, "doorseal: MCP server %s: %s\n", name, text.Visible(notice.Text))
		if notice.Hid.Kind == "" {
			return
		}
		notified.Do(func() {
			fmt.Fprintf(os.Stderr, "doorseal: hint: review what it now offers with \"doorseal mcp pin %s\", and approve that with \"doorseal seal\"\n", name)
			if f.notify { // few clients show a server's stderr
				notifying.Go(func() {
					_ = alert.Desktop([]string{project})("doorseal: MCP server "+name+" has changed", text.Visible(text.Clip(notice.Text, 300))) // there may be no desktop
				})
			}
		})
	})
	if interrupted, ok := errors.AsType[interrupt.Signal](err); ok {
		return &exitError{status: 128 + int(interrupted)}
	}
	return err
}
