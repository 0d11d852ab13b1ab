package trust

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/state"
)

const keyName = "key.pem"

// OwnKey returns this user's key on this machine. The error is [fs.ErrNotExist] if none was made yet.
func OwnKey() (*attest.Signer, error) {
	path, err := state.ConfigDir(keyName)
	if err != nil {
		return nil, err
	}
	return attest.OpenKey(path, nil)
}

// EnsureOwnKey is [OwnKey], but makes the key on first use.
func EnsureOwnKey() (*attest.Signer, error) {
	if key, err := OwnKey(); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	path, unlock, err := lockUserFile(keyName)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) { // another process may have come first
		key, err := generateKey()
		if err == nil {
			err = safefile.WritePrivate(path, key)
		}
		if err != nil {
			return nil, err
		}
	}
	return OwnKey()
}

func lockUserFile(name string) (path string, unlock func(), err error) {
	dir, err := state.ConfigDir()
	if err == nil {
		unlock, err = safefile.Lock(filepath.Join(dir, ".mutex"))
	}
	return filepath.Join(dir, name), unlock, err
}

// generateKey returns a new private key in PEM form. P-256 is what every Sigstore client verifies.
func generateKey() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	return cryptoutils.MarshalPrivateKeyToPEM(key)
}
