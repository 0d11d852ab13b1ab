package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/seal/trust"
)

func keyCommand() *cobra.Command {
	var reference string
	var fingerprint bool
	export := &cobra.Command{
		Use:   "export",
		Short: "Print the public key, for teammates to trust",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var key *attest.Signer
			if cmd.Flags().Changed("key") {
				key, err = attest.OpenKey(reference, passphrase)
			} else {
				key, err = trust.EnsureOwnKey()
			}
			if err != nil {
				return err
			}
			out := key.PublicKey()
			if fingerprint {
				out = key.Fingerprint() + "\n"
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), out)
			return err
		},
	}
	export.Flags().StringVar(&reference, "key", "", "in place of this machine's key, "+keyUsage)
	export.Flags().BoolVar(&fingerprint, "fingerprint", false, "print only its fingerprint")
	return commandGroup("key", "Show the key that signs your seals", export)
}

// commandGroup returns a command that only holds others, and refuses a word that is none of them.
func commandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	group.AddCommand(commands...)
	return group
}
