// Package state names doorseal's own folders, and reads and writes the versioned files in them.
package state

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/doorseal/doorseal/internal/safefile"
)

// ConfigDir holds what the user chooses: keys, trusted signers and settings.
// Like the others, it returns the path of what is below it, if that is named.
func ConfigDir(below ...string) (string, error) {
	return folder("XDG_CONFIG_HOME", ".config", "APPDATA", "", below)
}

// Dir holds what doorseal must remember, such as which folders were sealed.
func Dir(below ...string) (string, error) {
	return folder("XDG_STATE_HOME", ".local/state", "LOCALAPPDATA", "state", below)
}

// DataDir holds what was installed.
func DataDir(below ...string) (string, error) {
	return folder("XDG_DATA_HOME", ".local/share", "LOCALAPPDATA", "data", below)
}

// CacheDir holds what can be made again.
func CacheDir(below ...string) (string, error) {
	return folder("XDG_CACHE_HOME", ".cache", "LOCALAPPDATA", "cache", below)
}

func folder(variable, inHome, windowsVariable, windowsSub string, below []string) (string, error) {
	rest := filepath.Join(below...)
	// The XDG specification has relative values ignored. They could also point
	// into the scanned tree.
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "doorseal", rest), nil
	}
	if dir := os.Getenv(windowsVariable); runtime.GOOS == "windows" && filepath.IsAbs(dir) {
		return filepath.Join(dir, "doorseal", windowsSub, rest), nil
	}
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return "", fmt.Errorf("no home folder: set HOME or %s to an absolute path", variable)
	}
	return filepath.Join(home, filepath.FromSlash(inHome), "doorseal", rest), nil
}

// Lock takes the mutex of that name in Dir, as [safefile.Lock] does.
func Lock(name string) (unlock func(), err error) {
	path, err := Dir(name)
	if err != nil {
		return nil, err
	}
	return safefile.Lock(path)
}
