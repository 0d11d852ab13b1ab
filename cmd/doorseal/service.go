package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/internal/watch"
	"github.com/doorseal/doorseal/internal/watch/service"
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
	cmd := &cobra.Command{Use: "service", Short: "Run the watcher in the background", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(install,
		simple("status", "Say whether the service is installed and a watcher runs; exit with 1 if not", serviceStatus),
		simple("uninstall", "Stop the service and remove it", uninstallService),
	)
	return cmd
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
	paths, more := slices.Clone(args[:dash]), args[dash:]
	var flags watchFlags
	trial := &cobra.Command{}
	flags.register(trial)
	if err := trial.ParseFlags(more); err != nil || trial.Flags().NArg() > 0 {
		return command, hint.With(fmt.Errorf("after \"--\" come flags of watch, not %q", strings.Join(more, " ")), `"doorseal watch --help" lists them`)
	}
	if _, err := flags.settings(); err != nil {
		return command, err
	}
	for i := range paths {
		if paths[i], err = filepath.Abs(paths[i]); err != nil {
			return command, err
		}
	}
	if _, _, err := flags.targets(paths); err != nil {
		return command, err
	}
	if home || len(paths) == 0 {
		paths = append(paths, "--home")
	}
	command.Args = slices.Concat([]string{"watch"}, paths, more)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		if dir := os.Getenv(name); filepath.IsAbs(dir) {
			command.Env = append(command.Env, name+"="+dir) // or it would trust other signers than this shell does
		}
	}
	command.Program, err = lastingPath()
	return command, err
}

// lastingPath returns where this program is, unless that is a place for temporary files.
func lastingPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	in := func(dir string) bool {
		return strings.HasPrefix(program, filepath.Clean(dir)+string(filepath.Separator))
	}
	if home, _ := os.UserHomeDir(); slices.ContainsFunc([]string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"}, func(temp string) bool {
		return in(temp) && (!in(home) || len(home) <= len(temp))
	}) {
		return "", hint.With(fmt.Errorf("%s is in a folder for temporary files, where anything could replace it", program),
			"copy it to ~/.local/bin or /usr/local/bin, and run that copy")
	}
	return program, nil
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
	if err == nil && (len(sessions) == 0 || !s.Installed()) {
		err = &exitError{status: exitBlocked}
	}
	return said, err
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
