package trust

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/attest/signature"
	"github.com/doorseal/doorseal/internal/source"
)

// A Signer is a key, or the keyless identities that fit a description.
type Signer struct {
	// Name is for people.
	Name string `yaml:"name,omitempty" json:"name,omitempty"`
	// Key is a fingerprint. A seal carries the key itself.
	Key string `yaml:"key,omitempty" json:"key,omitempty"`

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
		return "", fmt.Errorf("cannot use the key %s: %w", reference, source.Cause(err))
	}
	return key.Fingerprint(), nil
}

func isFingerprint(s string) bool {
	digits, ok := strings.CutPrefix(s, "sha256:")
	sum, err := hex.DecodeString(digits)
	return ok && err == nil && len(sum) == 32 && s == strings.ToLower(s)
}

// Validate refuses a description that is incomplete: a signature from just anyone is no seal.
func (s Signer) Validate() error {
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

func (s Signer) allows(who signature.Identity, project string) bool {
	if len(s.Projects) > 0 && !slices.Contains(s.Projects, project) {
		return false
	}
	if s.Key != "" || who.Key != "" {
		return s.Key == who.Key
	}
	return fits(who.Name, s.Identity, s.IdentityRegexp) && fits(who.Issuer, s.Issuer, s.IssuerRegexp)
}

// fits matches as cosign does: a pattern is not anchored unless it says so.
func fits(value, exact, pattern string) bool {
	matched, err := regexp.MatchString(pattern, value)
	return (exact == "" || exact == value) && err == nil && matched
}

func (s Signer) String() string {
	if s.Key != "" {
		return s.Key
	}
	return s.Identity + s.IdentityRegexp + " (" + s.Issuer + s.IssuerRegexp + ")"
}

// Add trusts a signer. One that is known already gains the new projects.
func (f *File) Add(s Signer) {
	i := slices.IndexFunc(f.Signers, func(known Signer) bool {
		known.Name, known.Projects = s.Name, s.Projects
		return reflect.DeepEqual(known, s)
	})
	if i < 0 {
		f.Signers = append(f.Signers, s)
		return
	}
	known := &f.Signers[i]
	if s.Name != "" {
		known.Name = s.Name
	}
	if len(s.Projects) == 0 || len(known.Projects) == 0 {
		known.Projects = nil
		return
	}
	known.Projects = slices.Compact(slices.Sorted(slices.Values(append(known.Projects, s.Projects...))))
}

// Remove drops the signers with that name, fingerprint or identity, and returns how many there were.
func (f *File) Remove(name string) int {
	before := len(f.Signers)
	f.Signers = slices.DeleteFunc(f.Signers, func(s Signer) bool {
		return name != "" && slices.Contains([]string{s.Name, s.Key, s.Identity, s.IdentityRegexp}, name)
	})
	return before - len(f.Signers)
}
