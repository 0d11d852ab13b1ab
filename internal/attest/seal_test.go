package attest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/attest/lock"
	"github.com/doorseal/doorseal/internal/attest/signature"
	"github.com/doorseal/doorseal/internal/attest/trust"
)

func newKey(t *testing.T) *signature.Key {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key.pem")
	pem, err := signature.GenerateKey()
	if err = errors.Join(err, os.WriteFile(path, pem, 0o600)); err != nil {
		t.Fatal(err)
	}
	key, err := signature.OpenKey(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

// An impostor signs with its own key, and puts another in the statement.
type impostor struct {
	*signature.Key
	claims *signature.PublicKey
}

func (i impostor) Public() *signature.PublicKey { return i.claims }

func TestNamingATrustedKeyIsNotSigningWithIt(t *testing.T) {
	trusted := newKey(t)
	policy := &trust.Policy{System: &trust.File{}, User: &trust.File{Signers: []trust.Signer{{Key: trusted.Public().Fingerprint()}}}}
	for signer, genuine := range map[signature.Signer]bool{trusted: true, impostor{newKey(t), trusted.Public()}: false} {
		made, err := sign(t.Context(), &lock.Lock{Project: strings.Repeat("0", 32)}, signer, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		if seal, err := open(made.stored, policy); (err == nil) != genuine || (seal.Lock != nil) != genuine {
			t.Errorf("genuine is %v, and the error is %v", genuine, err)
		}
	}
}
