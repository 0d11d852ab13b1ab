package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/hint"
)

// signerFlags name trusted signers, as cosign's do.
type signerFlags struct {
	keys    []string
	keyless attest.TrustedSigner
}

func (f *signerFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.keys, "key", nil, "trust the public key in this `FILE`, or with this fingerprint")
	f.registerKeyless(cmd)
}

func (f *signerFlags) registerKeyless(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.keyless.Identity, "certificate-identity", "", "trust keyless seals by this e-mail address or workflow `NAME`")
	flags.StringVar(&f.keyless.IdentityRegexp, "certificate-identity-regexp", "", "trust keyless seals by any name that fits this `REGEXP`")
	flags.StringVar(&f.keyless.Issuer, "certificate-oidc-issuer", "", "the `URL` of the issuer that must vouch for the name")
	flags.StringVar(&f.keyless.IssuerRegexp, "certificate-oidc-issuer-regexp", "", "a `REGEXP` for that issuer")
	flags.StringVar(&f.keyless.TrustedRoot, "trusted-root", "", "the trusted_root.json `FILE` of a private Sigstore instance")
}

// resolve returns the signers that the flags name.
func (f *signerFlags) resolve(cmd *cobra.Command) ([]attest.TrustedSigner, error) {
	var signers []attest.TrustedSigner
	for _, reference := range f.keys {
		fingerprint, err := attest.KeyFingerprint(reference)
		if err != nil {
			return nil, hint.With(err, `its owner gets the public key from "doorseal key export"`)
		}
		signers = append(signers, attest.TrustedSigner{Key: fingerprint})
	}
	if f.keyless.TrustedRoot != "" {
		if err := attest.CheckTrustedRoot(f.keyless.TrustedRoot); err != nil {
			return nil, err
		}
	}
	// A flag that an unset variable left empty must not quietly fall back to other signers.
	given := cmd.Flags().Changed
	if given("certificate-identity") || given("certificate-identity-regexp") || given("certificate-oidc-issuer") || given("certificate-oidc-issuer-regexp") {
		if err := f.keyless.Validate(); err != nil {
			return nil, hint.With(err, "give --certificate-identity and --certificate-oidc-issuer, or their -regexp forms")
		}
		signers = append(signers, f.keyless)
	}
	return signers, nil
}

const keyUsage = `a PEM, cosign or OpenSSH key ` + "`FILE`" + `, or "ssh-agent[:COMMENT|:FINGERPRINT]"`

// passphrase takes a key's passphrase from the environment, or asks for it.
func passphrase() ([]byte, error) {
	for _, name := range []string{"DOORSEAL_PASSWORD", "COSIGN_PASSWORD"} {
		if value, ok := os.LookupEnv(name); ok {
			return []byte(value), nil
		}
	}
	if !isTerminal(os.Stdin) {
		return nil, hint.With(errors.New("it needs a passphrase, and there is no terminal to ask at"), "put it in DOORSEAL_PASSWORD")
	}
	fmt.Fprint(os.Stderr, "Passphrase for the key: ")
	defer fmt.Fprintln(os.Stderr)
	return term.ReadPassword(int(os.Stdin.Fd()))
}
