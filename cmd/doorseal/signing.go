package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/attest"
)

// signingFlags choose who signs a seal.
type signingFlags struct {
	key                  string
	keyless              bool
	token, signingConfig string
	// earlier are keyless signers whose seals this one may build on.
	earlier signerFlags
}

func (f *signingFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.key, "key", "", "sign with "+keyUsage)
	flags.BoolVar(&f.keyless, "keyless", false, "sign with a Sigstore certificate for the CI job's identity, or after a browser login")
	flags.StringVar(&f.token, "identity-token", "", "for --keyless, an OIDC `TOKEN` or a file that holds one")
	flags.StringVar(&f.signingConfig, "signing-config", "", "for --keyless, the signing_config.json `FILE` of a private Sigstore instance")
	f.earlier.registerKeyless(cmd)
	cmd.MarkFlagsMutuallyExclusive("key", "keyless")
}

// open returns the signer, which is nil for this machine's key.
func (f *signingFlags) open(cmd *cobra.Command) (*attest.Signer, error) {
	switch {
	case f.keyless:
		return attest.NewKeyless(attest.KeylessOptions{
			SigningConfig: f.signingConfig, TrustedRoot: f.earlier.keyless.TrustedRoot, Token: f.token, Prompts: os.Stderr,
			Interactive: isTerminal(os.Stdin),
		})
	case f.token != "" || f.signingConfig != "":
		return nil, errors.New("--identity-token and --signing-config need --keyless")
	case cmd.Flags().Changed("key"):
		return attest.OpenKey(f.key, passphrase)
	}
	return nil, nil
}
