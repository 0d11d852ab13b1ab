package attest

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/doorseal/doorseal/attest/internal/signature"
	"github.com/doorseal/doorseal/internal/fspath"
)

// A Policy says whose seals count. It must name a signer: a signature from just anyone is no seal.
type Policy struct {
	Signers []TrustedSigner
	Revoked []Revocation
}

// Validate checks that each signer and revocation is complete. Verifying does that too.
func (p Policy) Validate() error {
	for i, s := range p.Signers {
		if err := s.Validate(); err != nil {
			return fmt.Errorf("signer %d: %w", i+1, err)
		}
	}
	for i, r := range p.Revoked {
		if r.Seal == "" && (r.Project == "" || r.Before.IsZero()) {
			return fmt.Errorf(`revocation %d needs "seal", or "project" and "before"`, i+1)
		}
	}
	return nil
}

// A Revocation names one seal, or all of a project's from before a time.
type Revocation struct {
	Seal    string    `yaml:"seal,omitempty" json:"seal,omitempty"`
	Project string    `yaml:"project,omitempty" json:"project,omitempty"`
	Before  time.Time `yaml:"before,omitempty" json:"before,omitzero"`
}

func (r Revocation) String() string {
	if r.Seal != "" {
		return "the seal " + r.Seal
	}
	return "the seals of project " + r.Project + " from before " + r.Before.Format(time.RFC3339)
}

// A TrustedSigner is a key, or the keyless identities that fit a description.
type TrustedSigner struct {
	// Name is for people.
	Name string `yaml:"name,omitempty" json:"name,omitempty"`
	// Key is a fingerprint. A seal carries the key itself.
	Key string `yaml:"key,omitempty" json:"key,omitempty"`

	// A keyless signer needs an identity and an issuer. As in cosign, a pattern is not anchored unless it says so.
	Identity       string `yaml:"identity,omitempty" json:"identity,omitempty"`
	IdentityRegexp string `yaml:"identity-regexp,omitempty" json:"identity_regexp,omitempty"`
	Issuer         string `yaml:"issuer,omitempty" json:"issuer,omitempty"`
	IssuerRegexp   string `yaml:"issuer-regexp,omitempty" json:"issuer_regexp,omitempty"`
	// TrustedRoot is the file of a private instance, which then vouches for this signer alone.
	TrustedRoot string `yaml:"trusted-root,omitempty" json:"trusted_root,omitempty"`

	// Projects, if any, are the ids of the only projects that the signer may seal.
	Projects []string `yaml:"projects,omitempty" json:"projects,omitempty"`
}

// KeyFingerprint returns the fingerprint that a reference stands for: itself, or that of the public key in a file.
func KeyFingerprint(reference string) (string, error) {
	if isFingerprint(reference) {
		return reference, nil
	}
	data, err := os.ReadFile(reference)
	var key *signature.PublicKey
	if err == nil {
		key, err = signature.ParsePublicKey(data)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the key %s: %w", reference, fspath.Cause(err))
	}
	return key.Fingerprint(), nil
}

// CheckTrustedRoot reports what keeps a file from serving as a [TrustedSigner.TrustedRoot].
func CheckTrustedRoot(path string) error {
	_, err := signature.LoadRoot(path)
	return err
}

func isFingerprint(s string) bool {
	digits, ok := strings.CutPrefix(s, "sha256:")
	sum, err := hex.DecodeString(digits)
	return ok && err == nil && len(sum) == 32 && s == strings.ToLower(s)
}

// Validate refuses a description that is incomplete.
func (s TrustedSigner) Validate() error {
	switch identity, issuer := s.Identity+s.IdentityRegexp, s.Issuer+s.IssuerRegexp; {
	case s.Key != "" && identity+issuer+s.TrustedRoot != "":
		return errors.New("a signer is a key or a certificate identity, not both")
	case s.Key != "" && !isFingerprint(s.Key):
		return errors.New(`a key's fingerprint is "sha256:" and 64 hexadecimal digits`)
	case s.Key == "" && (identity == "" || issuer == ""):
		return errors.New("a signer needs a key, or both a certificate identity and its OIDC issuer")
	}
	for _, pattern := range []string{s.IdentityRegexp, s.IssuerRegexp} {
		if _, err := regexp.Compile(pattern); err != nil {
			return err
		}
	}
	return nil
}

// Allows reports whether the claim is of this signer, for a project that it may seal. It verifies nothing.
func (s TrustedSigner) Allows(claim *Claim) bool {
	who := claim.Signer
	if len(s.Projects) > 0 && !slices.Contains(s.Projects, claim.Project) {
		return false
	}
	if s.Key != "" || who.Key != "" {
		return s.Key == who.Key
	}
	return fits(who.Name, s.Identity, s.IdentityRegexp) && fits(who.Issuer, s.Issuer, s.IssuerRegexp)
}

func fits(value, exact, pattern string) bool {
	matched, err := regexp.MatchString(pattern, value)
	return (exact == "" || exact == value) && err == nil && matched
}

func (s TrustedSigner) String() string {
	if s.Key != "" {
		return s.Key
	}
	return s.Identity + s.IdentityRegexp + " (" + s.Issuer + s.IssuerRegexp + ")"
}
