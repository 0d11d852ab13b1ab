// Package xdg names doorseal's own folders. It creates none of them.
package xdg

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Config holds what the user chooses: keys, trusted signers and settings.
func Config() (string, error) { return folder("XDG_CONFIG_HOME", ".config", "APPDATA", "") }

// State holds what doorseal must remember, such as which folders were sealed.
func State() (string, error) {
	return folder("XDG_STATE_HOME", ".local/state", "LOCALAPPDATA", "state")
}

// Data holds what was installed.
func Data() (string, error) { return folder("XDG_DATA_HOME", ".local/share", "LOCALAPPDATA", "data") }

// Cache holds what can be made again.
func Cache() (string, error) { return folder("XDG_CACHE_HOME", ".cache", "LOCALAPPDATA", "cache") }

func folder(variable, inHome, windowsVariable, windowsSub string) (string, error) {
	// The XDG specification has relative values ignored. They could also point
	// into the scanned tree.
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "doorseal"), nil
	}
	if dir := os.Getenv(windowsVariable); runtime.GOOS == "windows" && filepath.IsAbs(dir) {
		return filepath.Join(dir, "doorseal", windowsSub), nil
	}
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return "", fmt.Errorf("no home folder: set HOME or %s to an absolute path", variable)
	}
	return filepath.Join(home, filepath.FromSlash(inHome), "doorseal"), nil
}
