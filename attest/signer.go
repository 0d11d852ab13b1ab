package attest

import (
	"crypto"
	"io"

	"github.com/doorseal/doorseal/attest/internal/signature"
)

// A Signer signs seals, with a key or with a short-lived Sigstore certificate.
type Signer struct{ inner signature.Signer }

func newSigner(inner signature.Signer, err error) (*Signer, error) {
	if err != nil {
		return nil, err
	}
	return &Signer{inner}, nil
}

// NewSigner returns the signer for an ECDSA, Ed25519 or RSA key.
func NewSigner(key crypto.Signer) (*Signer, error) { return newSigner(signature.NewKey(key)) }

// OpenKey returns the signer that a reference names: a file with a PEM, cosign or OpenSSH private key;
// a file with a public key whose other half is in ssh-agent; or "ssh-agent", to which ":" and a key's
// comment or fingerprint may be added. Passphrase, which may be nil, is called only for an encrypted key.
func OpenKey(reference string, passphrase func() ([]byte, error)) (*Signer, error) {
	return newSigner(signature.OpenKey(reference, passphrase))
}

// KeylessOptions name a Sigstore instance, and how to prove an identity to it.
type KeylessOptions struct {
	// SigningConfig and TrustedRoot are the files of a private instance. With neither, the public one signs.
	SigningConfig, TrustedRoot string
	// Token is an OIDC token, or a file that holds one. Without it, SIGSTORE_ID_TOKEN or GitHub Actions gives one.
	Token string
	// Interactive allows a browser login, whose instructions go to Prompts.
	Interactive bool
	Prompts     io.Writer
}

// NewKeyless returns a signer that gets a certificate for each seal. Nothing is sent before [Sign].
func NewKeyless(options KeylessOptions) (*Signer, error) {
	return newSigner(signature.NewKeyless(signature.KeylessOptions(options)))
}

// PublicKey returns the signer's key in PEM form, or "" if it is keyless.
func (s *Signer) PublicKey() string {
	if key := s.inner.Public(); key != nil {
		return key.PEM()
	}
	return ""
}

// Fingerprint returns that of the signer's key, for [TrustedSigner.Key], or "" if it is keyless.
func (s *Signer) Fingerprint() string {
	if key := s.inner.Public(); key != nil {
		return key.Fingerprint()
	}
	return ""
}

// An Identity is who made a seal: a key, or a name that an OIDC issuer vouched for.
type Identity struct {
	// Key is the key's fingerprint.
	Key          string
	Name, Issuer string
}

func (i Identity) String() string {
	if i.Key != "" {
		return "key " + i.Key
	}
	return i.Name + " (" + i.Issuer + ")"
}
