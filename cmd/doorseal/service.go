package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/service"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/watch"
)

func serviceCommand() *cobra.Command {
	var home bool
	install := &cobra.Command{
		Use:   "install [PATH…] [-- WATCH FLAGS]",
		Short: "Start the watcher now and at every login; with no PATH, on the home",
		RunE: func(cmd *cobra.Command, args []string) error {
			command, err := watcherCommand(args, cmd.ArgsLenAtDash(), home)
			if err != nil {
				return err
			}
			return withService(cmd, func(s *service.Service) (string, error) { return installService(s, command) })
		},
	}
	install.Flags().BoolVar(&home, "home", false, "watch the home as well as each PATH")
	simple := func(use, short string, act func(*service.Service) (string, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return withService(cmd, act) }}
	}
	return commandGroup("service", "Run the watcher in the background", install,
		simple("status", "Say whether the service is installed and a watcher runs; exit with 1 if not", serviceStatus),
		simple("uninstall", "Stop the service and remove it", uninstallService),
	)
}

// withService prints what act says.
func withService(cmd *cobra.Command, act func(*service.Service) (string, error)) error {
	s, err := service.Find()
	if err != nil {
		return err
	}
	said, err := act(s)
	for line := range strings.Lines(said) {
		fmt.Fprintln(cmd.OutOrStdout(), text.Visible(strings.TrimSuffix(line, "\n")))
	}
	return err
}

// watcherCommand checks now what a service could only complain of to its journal.
func watcherCommand(args []string, dash int, home bool) (command service.Command, err error) {
	if dash < 0 {
		dash = len(args)
	}
	paths, more := args[:dash], args[dash:]
	var flags watchFlags
	trial := &cobra.Command{}
	flags.register(trial)
	if err := trial.ParseFlags(more); err != nil || trial.Flags().NArg() > 0 {
		return command, hint.With(fmt.Errorf(`after "--" come flags of watch, not %q`, strings.Join(more, " ")),
			`"doorseal watch --help" lists them`)
	}
	if err := flags.watch(paths).Check(); err != nil {
		return command, err
	}
	return service.Watcher(paths, home, more)
}

func installService(s *service.Service, command service.Command) (string, error) {
	if err := s.Install(command); err != nil {
		return "", err
	}
	said := "installed " + s.File + "\n"
	if !s.Managed {
		return said + "not started, as HOME is not this account's own home folder", nil
	}
	if err := s.Start(); err != nil {
		return said, hint.With(err, `run this again in a login session, or start "doorseal watch" some other way`)
	}
	return said + "started", nil
}

func serviceStatus(s *service.Service) (string, error) {
	sessions, err := watch.Running()
	said := "not installed\n"
	if s.Installed() {
		said = "installed " + s.File + "\n"
	}
	for _, session := range sessions {
		said += fmt.Sprintf("a watcher is running, as process %d since %s\n", session.PID, session.Started.Format(time.DateTime))
	}
	if len(sessions) == 0 {
		said += "no watcher is running"
	}
	return said, blockedIf(len(sessions) == 0 || !s.Installed(), err)
}

func uninstallService(s *service.Service) (string, error) {
	said := "uninstalled"
	if !s.Installed() {
		said = "not installed"
	}
	if err := s.Uninstall(); err != nil {
		return "", err
	}
	return said, nil
}
