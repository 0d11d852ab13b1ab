package signature

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/sign"

	"github.com/doorseal/doorseal/internal/fspath"
)

// KeylessOptions are those of package attest.
type KeylessOptions struct {
	SigningConfig, TrustedRoot, Token string
	Interactive                       bool
	Prompts                           io.Writer
}

// services are the places that one signature needs.
type services struct {
	issuer, authority string
	logs, clocks      []root.Service
}

// Keyless is a [Signer] that gets a short-lived certificate for a throw-away key.
type Keyless struct {
	options KeylessOptions
	services
	root *Root
}

// NewKeyless checks the options. Nothing is sent before [Keyless.Sign].
func NewKeyless(options KeylessOptions) (*Keyless, error) {
	// Half of a private set-up would put a private name in the public log.
	if (options.SigningConfig == "") != (options.TrustedRoot == "") {
		return nil, errors.New("signing with a private instance needs both --signing-config and --trusted-root")
	}
	k := &Keyless{options: options, services: services{
		issuer: "https://oauth2.sigstore.dev/auth", authority: "https://fulcio.sigstore.dev",
		logs:   []root.Service{{URL: "https://rekor.sigstore.dev", MajorAPIVersion: 1}},
		clocks: []root.Service{{URL: "https://timestamp.sigstore.dev/api/v1/timestamp"}},
	}}
	var err error
	if options.SigningConfig != "" {
		if k.services, err = readServices(options.SigningConfig); err != nil {
			return nil, fmt.Errorf("cannot use the signing config %s: %w", options.SigningConfig, fspath.Cause(err))
		}
	}
	k.root, err = LoadRoot(options.TrustedRoot)
	return k, err
}

func readServices(path string) (s services, err error) {
	config, err := root.NewSigningConfigFromPath(path)
	if err != nil {
		return s, err
	}
	now := time.Now()
	authority, err := root.SelectService(config.FulcioCertificateAuthorityURLs(), sign.FulcioAPIVersions, now)
	issuer, _ := root.SelectService(config.OIDCProviderURLs(), []uint32{1}, now) // only a login needs one
	s.authority, s.issuer = authority.URL, issuer.URL
	if err == nil && len(config.RekorLogURLs()) > 0 {
		s.logs, err = root.SelectServices(config.RekorLogURLs(), config.RekorLogURLsConfig(), sign.RekorAPIVersions, now)
	}
	if err == nil && len(config.TimestampAuthorityURLs()) > 0 {
		s.clocks, err = root.SelectServices(config.TimestampAuthorityURLs(), config.TimestampAuthorityURLsConfig(), sign.TimestampAuthorityAPIVersions, now)
	}
	return s, err
}

// Public implements [Signer].
func (k *Keyless) Public() *PublicKey { return nil }

// Sign implements [Signer].
func (k *Keyless) Sign(ctx context.Context, statement []byte) ([]byte, error) {
	token, err := k.token(ctx)
	if err != nil {
		return nil, err
	}
	key, err := sign.NewEphemeralKeypair(nil)
	if err != nil {
		return nil, err
	}
	const timeout, retries = 90 * time.Second, 1
	options := sign.BundleOptions{
		Context:                    ctx,
		CertificateProvider:        sign.NewFulcio(&sign.FulcioOptions{BaseURL: k.authority, Timeout: timeout, Retries: retries}),
		CertificateProviderOptions: &sign.CertificateProviderOptions{IDToken: token},
	}
	for _, log := range k.logs {
		options.TransparencyLogs = append(options.TransparencyLogs,
			sign.NewRekor(&sign.RekorOptions{BaseURL: log.URL, Version: log.MajorAPIVersion, Timeout: timeout, Retries: retries}))
	}
	for _, clock := range k.clocks {
		options.TimestampAuthorities = append(options.TimestampAuthorities,
			sign.NewTimestampAuthority(&sign.TimestampAuthorityOptions{URL: clock.URL, Timeout: timeout, Retries: retries}))
	}
	return makeBundle(statement, key, options)
}

// Check implements [Signer].
func (k *Keyless) Check(b *Bundle, artifact []byte) error {
	who, _ := b.Certified() // with none, verifying fails
	return b.VerifyIdentity(artifact, who, k.root)
}
