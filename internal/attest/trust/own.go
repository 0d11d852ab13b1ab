package trust

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/doorseal/doorseal/internal/attest/signature"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/xdg"
)

const keyName = "key.pem"

// OwnKey returns this user's key on this machine. The error is [fs.ErrNotExist] if none was made yet.
func OwnKey() (*signature.Key, error) {
	dir, err := xdg.Config()
	if err != nil {
		return nil, err
	}
	return signature.OpenKey(filepath.Join(dir, keyName), nil)
}

// EnsureOwnKey is [OwnKey], but makes the key on first use.
func EnsureOwnKey() (*signature.Key, error) {
	if key, err := OwnKey(); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	path, unlock, err := lockUserFile(keyName)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) { // another process may have come first
		key, err := signature.GenerateKey()
		if err == nil {
			err = safefile.WritePrivate(path, key)
		}
		if err != nil {
			return nil, err
		}
	}
	return OwnKey()
}

// KeepRoot copies a trusted root into the user's config, so that no later change
// to the original, which may lie in a project, moves trust. It returns the name
// for [Signer.TrustedRoot].
func KeepRoot(path string) (string, error) {
	if _, err := signature.LoadRoot(path); err != nil {
		return "", err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	dir, err := xdg.Config()
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("roots/%x.json", sha256.Sum256(data))
	return name, safefile.WritePrivate(filepath.Join(dir, name), data)
}

func lockUserFile(name string) (path string, unlock func(), err error) {
	dir, err := xdg.Config()
	if err == nil {
		unlock, err = safefile.Lock(filepath.Join(dir, ".mutex"))
	}
	return filepath.Join(dir, name), unlock, err
}
