// Package service has the system start the watcher at login: as a systemd
// user unit, a launchd agent or a Windows logon task.
package service

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/state"
)

// A Service is this user's, whether or not it is installed.
type Service struct {
	// File defines it.
	File string
	// Managed is false where HOME is not the account's own. The system's service
	// manager would not read File there, and is left alone.
	Managed bool

	// link, if set, leads to File and makes it start at login.
	link   string
	define func(Command) ([]byte, error)
	// stop may fail, as when nothing runs.
	start, stop [][]string
}

// A Command is what the service runs.
type Command struct {
	Program string
	Args    []string
	// Env holds NAME=VALUE pairs.
	Env []string
}

// Find returns the service for this system and user.
func Find() (*Service, error) {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return nil, errors.New("no home folder: set HOME to an absolute path")
	}
	config, err := state.ConfigDir()
	if err != nil {
		return nil, err
	}
	account, err := user.Current()
	if err != nil {
		return nil, fmt.Errorf("cannot tell who you are: %w", err)
	}
	var s *Service
	switch runtime.GOOS {
	case "linux":
		s = systemd(home, filepath.Dir(config))
	case "darwin":
		s = launchd(home, account.Uid)
	case "windows":
		s = logonTask(config, account.Username)
	default:
		return nil, fmt.Errorf("there is no service for %s", runtime.GOOS)
	}
	given, _ := os.Stat(home)
	own, _ := os.Stat(account.HomeDir)
	s.Managed = os.SameFile(given, own) // false if either is missing
	return s, nil
}

// Installed reports whether the service is set to start at login.
func (s *Service) Installed() bool {
	return !slices.ContainsFunc(s.files(), func(name string) bool { _, err := os.Stat(name); return err != nil })
}

func (s *Service) files() []string {
	if s.link == "" {
		return []string{s.File}
	}
	return []string{s.link, s.File}
}

// Install defines the service, in place of any earlier one.
func (s *Service) Install(command Command) error {
	for _, word := range slices.Concat([]string{command.Program}, command.Args, command.Env) {
		if strings.ContainsFunc(word, unicode.IsControl) {
			return fmt.Errorf("a service cannot be given %q, which holds a control character", word)
		}
	}
	definition, err := s.define(command)
	if err == nil {
		err = safefile.WritePrivate(s.File, definition) // a webhook's URL may be a secret
	}
	if err != nil || s.link == "" {
		return err
	}
	if err = errors.Join(os.MkdirAll(filepath.Dir(s.link), 0o755), safefile.Remove(s.link)); err == nil {
		err = os.Symlink(s.File, s.link)
	}
	return err
}

// Start starts the installed service now, or starts it again.
func (s *Service) Start() error {
	s.halt()
	return s.tell(s.start)
}

// Uninstall stops the service and removes its files. What the watcher logged and remembered stays.
func (s *Service) Uninstall() error {
	s.halt()
	for _, name := range s.files() {
		if err := safefile.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) halt() {
	for _, argv := range s.stop {
		_ = s.tell([][]string{argv}) // it may not have been started
	}
}

// tell runs the service manager's commands, until one fails.
func (s *Service) tell(commands [][]string) error {
	if !s.Managed {
		return nil
	}
	for _, argv := range commands {
		if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
			said, _, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
			return fmt.Errorf("%q failed: %s (%w)", strings.Join(argv, " "), said, err)
		}
	}
	return nil
}
