// Package attest is the seal: a lock, a signature over it, and what this user
// remembers of a folder. It states what is wrong as facts, and the rules judge them.
package attest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/doorseal/doorseal/internal/attest/lock"
	"github.com/doorseal/doorseal/internal/attest/signature"
	"github.com/doorseal/doorseal/internal/attest/trust"
)

// The files of a seal, in the project's top folder.
const (
	LockName      = "doorseal.lock"
	SignatureName = "doorseal.lock.sigstore.json"
)

// PredicateType tells a seal from any other statement that its signer has made.
const PredicateType = "https://github.com/doorseal/doorseal/seal/v1"

// signed is a seal as it is stored.
type signed struct {
	Lock      string `json:"lock"`
	Signature string `json:"signature"`
}

// A Seal is a lock, and who approved it when.
type Seal struct {
	// ID is the digest of the signed statement.
	ID      string
	Project string
	Time    time.Time
	Signer  signature.Identity
	// SignerName is what this user calls the signer, if anything.
	SignerName string
	// Lock is nil unless the seal has been verified.
	Lock *lock.Lock

	stored signed
	bundle *signature.Bundle
	key    *signature.PublicKey
}

// TrustCommand returns the command that trusts the seal's signer for its project.
// The names in it may be a stranger's, so they are quoted for a shell.
func (s *Seal) TrustCommand() string {
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	signer := s.Signer.Key
	if signer == "" {
		signer = "--certificate-identity " + quote(s.Signer.Name) + " --certificate-oidc-issuer " + quote(s.Signer.Issuer)
	}
	return "doorseal trust add " + signer + " --project " + s.Project
}

type statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     predicate `json:"predicate"`
}

type subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

type predicate struct {
	Project string    `json:"project"`
	Time    time.Time `json:"time"`
	// PublicKey lets a fingerprint be all that a teammate needs.
	PublicKey string `json:"publicKey,omitempty"`
}

func hexDigest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func sign(ctx context.Context, l *lock.Lock, signer signature.Signer, now time.Time) (*Seal, error) {
	text := l.Format()
	s := statement{
		Type: "https://in-toto.io/Statement/v1", Subject: []subject{{LockName, map[string]string{"sha256": hexDigest(text)}}},
		PredicateType: PredicateType, Predicate: predicate{Project: l.Project, Time: now.UTC()},
	}
	if key := signer.Public(); key != nil {
		s.Predicate.PublicKey = key.PEM()
	}
	payload, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	bundle, err := signer.Sign(ctx, payload)
	if err != nil {
		return nil, err
	}
	// Indented, the bundle's bytes do not depend on the build, as protobuf's do.
	var indented bytes.Buffer
	if err := json.Indent(&indented, bundle, "", "  "); err != nil {
		return nil, err
	}
	seal, err := decode(signed{string(text), indented.String()})
	if err == nil {
		err = signer.Check(seal.bundle, text)
	}
	if err != nil {
		return nil, fmt.Errorf("the new signature would not verify: %w", err)
	}
	seal.Lock = l
	return seal, nil
}

// errConflict is for the files that a merge of two seals leaves.
var errConflict = errors.New("the seal has a merge conflict")

// decode returns what a seal claims.
func decode(stored signed) (*Seal, error) {
	if strings.Contains("\n"+stored.Lock+"\n"+stored.Signature, "\n<<<<<<< ") {
		return nil, errConflict
	}
	bundle, err := signature.Parse([]byte(stored.Signature))
	var payload []byte
	if err == nil {
		payload, err = bundle.Statement()
	}
	var s statement
	if err == nil && (json.Unmarshal(payload, &s) != nil || s.PredicateType != PredicateType || len(s.Subject) != 1) {
		err = errors.New("it signs something other than a seal that this doorseal knows")
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w", SignatureName, err)
	}
	seal := &Seal{ID: hexDigest(payload)[:32], Project: s.Predicate.Project, Time: s.Predicate.Time, stored: stored, bundle: bundle}
	var certified bool
	if seal.Signer, certified = bundle.Certified(); !certified {
		if seal.key, err = signature.ParsePublicKey([]byte(s.Predicate.PublicKey)); err != nil {
			return nil, fmt.Errorf("%s names no signer", SignatureName)
		}
		seal.Signer = signature.Identity{Key: seal.key.Fingerprint()}
	}
	switch {
	case !IsID(seal.Project):
		return nil, fmt.Errorf("%s names no project", SignatureName)
	case s.Subject[0].Digest["sha256"] != hexDigest([]byte(stored.Lock)):
		return nil, fmt.Errorf("%s was edited after it was signed", LockName)
	}
	return seal, nil
}

// IsID reports whether a text has the form of a project's or a seal's id.
func IsID(id string) bool { return len(id) == 32 && strings.Trim(id, "0123456789abcdef") == "" }

// verify checks the signature as the entry's signer would have made it, and then reads the lock.
func (s *Seal) verify(by trust.Signer) (err error) {
	text := []byte(s.stored.Lock)
	if s.key != nil {
		err = s.bundle.VerifyKey(text, s.key.PublicKey)
	} else {
		var root *signature.Root
		if root, err = signature.LoadRoot(by.TrustedRoot); err == nil {
			err = s.bundle.VerifyIdentity(text, s.Signer, root)
		}
	}
	if err != nil {
		return fmt.Errorf("the signature does not verify: %w", err)
	}
	parsed, err := lock.Parse(text)
	if err == nil && parsed.Project != s.Project {
		err = errors.New("it names another project than its signature does")
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", LockName, err)
	}
	s.Lock, s.SignerName = parsed, by.Name
	return nil
}

// Why a well-formed seal does not count.
var (
	errUntrusted = errors.New("the signer is not trusted")
	errRevoked   = errors.New("the seal was revoked")
)

// open verifies a seal. With an error, it may still return what the seal claims.
func open(stored signed, policy *trust.Policy) (*Seal, error) {
	seal, err := decode(stored)
	if err != nil {
		return nil, err
	}
	if policy.Revoked(seal.ID, seal.Project, seal.Time) {
		return seal, errRevoked
	}
	err = errUntrusted
	for _, signer := range policy.Allowing(seal.Signer, seal.Project) {
		if err = seal.verify(signer); err == nil {
			break
		}
	}
	return seal, err
}
