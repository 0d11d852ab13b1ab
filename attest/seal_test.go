package attest

import (
	"crypto/ed25519"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/doorseal/doorseal/attest/internal/signature"
	"github.com/doorseal/doorseal/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.InHome(m)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() *Signer {
	_, key, _ := ed25519.GenerateKey(nil)
	return must(NewSigner(key))
}

func stored(files Files) fstest.MapFS {
	return fstest.MapFS{LockName: {Data: []byte(files.Lock)}, SignatureName: {Data: []byte(files.Signature)}}
}

// An impostor signs with its own key, and puts another in the statement.
type impostor struct {
	signature.Signer
	claims *signature.PublicKey
}

func (i impostor) Public() *signature.PublicKey { return i.claims }

func TestVerify(t *testing.T) {
	key, lock := newKey(), NewLock("", Content{})
	seal := must(Sign(t.Context(), lock, key, time.Now()))
	forged := must(Sign(t.Context(), lock, &Signer{impostor{newKey().inner, key.inner.Public()}}, time.Now()))
	only := func(s TrustedSigner) Policy { return Policy{Signers: []TrustedSigner{s}} }
	trusted, sealed := only(TrustedSigner{Key: key.Fingerprint()}), stored(seal.Files)
	revoked := func(r Revocation) Policy { return Policy{Signers: trusted.Signers, Revoked: []Revocation{r}} }
	saved := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	for name, c := range map[string]struct {
		project fstest.MapFS
		policy  Policy
		// want starts the error.
		want string
	}{
		"trusted":             {sealed, trusted, ""},
		"saved on Windows":    {stored(Files{saved(seal.Files.Lock), saved(seal.Files.Signature)}), trusted, ""},
		"for this project":    {sealed, only(TrustedSigner{Key: key.Fingerprint(), Projects: []string{lock.Project}}), ""},
		"older ones revoked":  {sealed, revoked(Revocation{Project: lock.Project, Before: seal.Time}), ""},
		"no signer":           {sealed, Policy{}, "the signer is not trusted: the policy names none"},
		"an empty signer":     {sealed, only(TrustedSigner{}), "signer 1: a signer needs"},
		"any issuer":          {sealed, only(TrustedSigner{IdentityRegexp: ".*"}), "signer 1: a signer needs"},
		"another key":         {sealed, only(TrustedSigner{Key: newKey().Fingerprint()}), ErrUntrusted.Error()},
		"any keyless signer":  {sealed, only(TrustedSigner{IdentityRegexp: ".*", IssuerRegexp: ".*"}), ErrUntrusted.Error()},
		"for another project": {sealed, only(TrustedSigner{Key: key.Fingerprint(), Projects: []string{seal.ID}}), ErrUntrusted.Error()},
		"revoked by id":       {sealed, revoked(Revocation{Seal: seal.ID}), ErrRevoked.Error()},
		"revoked by time":     {sealed, revoked(Revocation{Project: lock.Project, Before: seal.Time.Add(1)}), ErrRevoked.Error()},
		"half a revocation":   {sealed, revoked(Revocation{Project: lock.Project}), "revocation 1 needs"},
		"names a trusted key": {stored(forged.Files), trusted, "the signature does not verify"},
		"edited":              {stored(Files{seal.Files.Lock + "file \"a\"\n", seal.Files.Signature}), trusted, "doorseal.lock was edited"},
		"merged":              {stored(Files{"<<<<<<< HEAD\n", seal.Files.Signature}), trusted, ErrConflict.Error()},
		"without a signature": {fstest.MapFS{LockName: sealed[LockName]}, trusted, SignatureName + " is missing"},
		"without either file": {fstest.MapFS{}, trusted, ErrNoSeal.Error()},
	} {
		got, err := Verify(c.project, c.policy)
		if c.want == "" && (err != nil || got.ID != seal.ID || got.Lock.Project != lock.Project) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
		if c.want != "" && (got != nil || err == nil || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
	if _, err := Verify(sealed, Policy{}); !errors.Is(err, ErrUntrusted) {
		t.Errorf("a policy with no signer gives %v", err)
	}
}
