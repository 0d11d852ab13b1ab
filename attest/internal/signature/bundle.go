// Package signature makes and verifies Sigstore bundles. It says who signed;
// whether they are trusted is the caller's matter.
package signature

import (
	"bytes"
	"crypto"
	"errors"
	"fmt"
	"time"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"
	sigstore "github.com/sigstore/sigstore/pkg/signature"
)

const payloadType = "application/vnd.in-toto+json"

// An Identity is a name that an OIDC issuer vouched for.
type Identity struct{ Name, Issuer string }

// A Bundle is a signature that has been parsed. Nothing in it can be believed
// until one of its Verify methods has passed.
type Bundle struct{ bundle.Bundle }

// Parse reads a bundle.
func Parse(data []byte) (*Bundle, error) {
	b := &Bundle{}
	if err := b.UnmarshalJSON(data); err != nil {
		return nil, fmt.Errorf("it is not a Sigstore bundle: %w", err)
	}
	return b, nil
}

// Statement returns the in-toto statement that was signed.
func (b *Bundle) Statement() ([]byte, error) {
	envelope := b.GetDsseEnvelope()
	if envelope.GetPayloadType() != payloadType {
		return nil, errors.New("it holds no in-toto statement")
	}
	return envelope.GetPayload(), nil
}

// Certified returns the identity in the bundle's certificate, if it has one.
func (b *Bundle) Certified() (Identity, bool) {
	content, err := b.VerificationContent()
	if err != nil || content.Certificate() == nil {
		return Identity{}, false
	}
	summary, err := certificate.SummarizeCertificate(content.Certificate())
	return Identity{Name: summary.SubjectAlternativeName, Issuer: summary.Issuer}, err == nil
}

// VerifyKey checks that the key signed the artifact. A key needs no log or timestamp.
func (b *Bundle) VerifyKey(artifact []byte, key crypto.PublicKey) error {
	material := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
		verifier, err := sigstore.LoadDefaultVerifier(key)
		return root.NewExpiringKey(verifier, time.Time{}, time.Time{}), err
	})
	return b.verify(artifact, material, verify.WithKey(), verify.WithNoObserverTimestamps())
}

// VerifyIdentity checks, offline, that the identity signed the artifact while its
// certificate held. The root decides what else is required: a log entry if it
// names a log, and a certificate timestamp if it names a certificate log.
func (b *Bundle) VerifyIdentity(artifact []byte, who Identity, trusted *Root) error {
	identity, err := verify.NewShortCertificateIdentity(who.Issuer, "", who.Name, "")
	if err != nil {
		return err
	}
	options := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(trusted.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	if len(trusted.RekorLogs()) > 0 {
		options = append(options, verify.WithTransparencyLog(1))
	}
	// A witness that is present must be right, even where another would do.
	if len(trusted.RekorLogs()) > 0 && b.HasInclusionPromise() {
		options = append(options, verify.WithIntegratedTimestamps(1))
	}
	if stamps, _ := b.Timestamps(); len(stamps) > 0 && len(trusted.TimestampingAuthorities()) > 0 {
		options = append(options, verify.WithSignedTimestamps(1))
	}
	return b.verify(artifact, trusted, verify.WithCertificateIdentity(identity), options...)
}

func (b *Bundle) verify(artifact []byte, material root.TrustedMaterial, signer verify.PolicyOption, options ...verify.VerifierOption) error {
	verifier, err := verify.NewVerifier(material, options...)
	if err == nil {
		_, err = verifier.Verify(&b.Bundle, verify.NewPolicy(verify.WithArtifact(bytes.NewReader(artifact)), signer))
	}
	return err
}
