package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/report"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/watch"
	"github.com/doorseal/doorseal/internal/watch/alert"
)

type watchFlags struct {
	home, notify, restore bool
	format, failOn        choice
	signers               signerFlags
	otlp, syslog, webhook []string
	heartbeat             time.Duration
}

func watchCommand() *cobra.Command {
	var flags watchFlags
	cmd := &cobra.Command{
		Use:   "watch [PATH…]",
		Short: "Run the gate on every change, and raise the alarm as it happens",
		Long:  "Run the gate on every change, and raise the alarm as it happens.\nA PATH is a project, or a folder of projects.",
		RunE:  flags.run,
	}
	flags.register(cmd)
	return cmd
}

func (f *watchFlags) register(cmd *cobra.Command) {
	f.format, f.failOn = choice{"text", []string{"text", "json"}}, choice{"high", []string{"low", "medium", "high", "critical"}}
	flags := cmd.Flags()
	flags.BoolVar(&f.home, "home", false, "watch this user's agent config, caches and start-up files; with no PATH, only those")
	flags.BoolVar(&f.restore, "restore", false, "undo hostile changes at once, keeping them in quarantine")
	flags.Var(&f.format, "format", "text, or json for one object a line")
	flags.Var(&f.failOn, "fail-on", "the least severity that raises an alert: low, medium, high or critical")
	flags.BoolVar(&f.notify, "notify", true, "show a desktop notification for each incident")
	flags.StringArrayVar(&f.otlp, "otlp", nil, "send events to the OTLP/HTTP receiver at this `URL`")
	flags.StringArrayVar(&f.syslog, "syslog", nil, "send events to the syslog server at this tls://, tcp:// or udp:// `URL`")
	flags.StringArrayVar(&f.webhook, "webhook", nil, "post each event as JSON to this `URL`")
	flags.DurationVar(&f.heartbeat, "heartbeat", 0, "how often receivers hear that the watcher is alive (default 5m)")
	f.signers.register(cmd)
}

func (f *watchFlags) run(cmd *cobra.Command, paths []string) (err error) {
	var options watch.Options
	options.Gate.FailOn = fact.Severity(f.failOn.value)
	if options.Gate.Signers, err = f.signers.resolve(cmd); err != nil {
		return err
	}
	if f.restore {
		options.Undo()
	}
	targets, projects, err := f.targets(paths)
	if err != nil {
		return err
	}
	sinks := alert.Options{Version: version}
	if sinks.Settings, err = f.settings(); err != nil {
		return err
	}
	if f.notify {
		sinks.Notify = alert.Desktop(projects)
	}

	// With its output closed, the watcher must still tell the other sinks that it stops.
	signal.Ignore(syscall.SIGPIPE)
	ctx, restore := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer restore()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	write := (&alert.Terminal{Style: report.Style{Color: wantsColor(os.Stdout)}}).Write
	if f.format.value == "json" {
		write = alert.WriteJSON
	}
	var unwritten error
	sinks.Print = func(event alert.Event) {
		if err := write(cmd.OutOrStdout(), event); err != nil && ctx.Err() == nil {
			unwritten = fmt.Errorf("cannot write the output: %w", source.Cause(err))
			stop(unwritten)
		}
	}
	alerts, err := alert.Open(sinks)
	if err != nil {
		return err
	}
	options.Emit = alerts.Emit
	err = watch.Run(ctx, targets, options)
	if alerts.Close(); err != nil {
		return err
	}
	return unwritten
}

// targets returns what to watch, and the real folders of the projects among it.
func (f *watchFlags) targets(paths []string) (targets []watch.Target, projects []string, err error) {
	opened, err := (&sourceFlags{home: f.home}).open(paths)
	for i, t := range opened {
		target := watch.Target{Path: t.Home, Open: func() (*source.Tree, error) { return source.OpenHome(os.Getenv) }}
		if t.Project != nil {
			dir := t.Dir
			if i < len(paths) {
				if dir, err = filepath.Abs(paths[i]); err != nil {
					return nil, nil, err
				}
			}
			target = watch.Target{Path: dir, Prefix: t.prefix, Open: func() (*source.Tree, error) { return source.Open(dir) }}
			projects = append(projects, t.Dir)
		}
		targets = append(targets, target)
	}
	return targets, projects, err
}

func (f *watchFlags) settings() (alert.Settings, error) {
	given := alert.Settings{Heartbeat: f.heartbeat}
	for kind, urls := range map[string][]string{"otlp": f.otlp, "syslog": f.syslog, "webhook": f.webhook} {
		for _, url := range urls {
			given.Sinks = append(given.Sinks, alert.Sink{Type: kind, URL: url})
		}
	}
	return alert.LoadSettings(given)
}
