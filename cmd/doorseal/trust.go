package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/doorseal/doorseal/internal/attest"
	"github.com/doorseal/doorseal/internal/attest/trust"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/report"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

func trustCommand() *cobra.Command {
	return commandGroup("trust", "Choose whose seals count", trustAddCommand(), trustListCommand(), trustRemoveCommand(), trustRevokeCommand())
}

func trustAddCommand() *cobra.Command {
	var flags signerFlags
	var name string
	var projects []string
	cmd := &cobra.Command{
		Use:   "add [KEY…]",
		Short: "Trust a public key, by its file or fingerprint, or a keyless identity",
		RunE: func(cmd *cobra.Command, keys []string) error {
			flags.keys = append(flags.keys, keys...)
			signers, err := flags.resolve(cmd)
			if err != nil {
				return err
			}
			if len(signers) == 0 {
				return hint.With(errors.New("no signer was named"), "give a public key's file or fingerprint, or --certificate-identity and --certificate-oidc-issuer")
			}
			for i := range projects {
				if projects[i], err = projectID(projects[i]); err != nil {
					return err
				}
			}
			return addSigners(cmd, signers, name, projects)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&name, "name", "", "what reports call the signer")
	cmd.Flags().StringArrayVar(&projects, "project", nil, "only for the project with this `ID`, or in this folder")
	return cmd
}

func projectID(reference string) (string, error) {
	if attest.IsID(reference) {
		return reference, nil
	}
	status, err := inspect(reference)
	if err != nil {
		return "", err
	}
	if status.Project() == "" {
		return "", fmt.Errorf("%s has no seal, and so no project id", reference)
	}
	return status.Project(), nil
}

func inspect(dir string) (*attest.Status, error) {
	tree, err := source.Open(dir)
	if err != nil {
		return nil, err
	}
	policy, err := trust.Load()
	if err != nil {
		return nil, err
	}
	return attest.Inspect(tree, policy, attest.Options{})
}

func addSigners(cmd *cobra.Command, signers []trust.Signer, name string, projects []string) error {
	policy, err := trust.Load()
	if err != nil {
		return err
	}
	if policy.System.OnlyTheseSigners {
		return hint.With(fmt.Errorf("%s fixes the signers on this machine", policy.System.Path), "ask its administrator to add the signer")
	}
	err = trust.Edit(func(f *trust.File) (err error) {
		for _, s := range signers {
			if s.Name, s.Projects = name, projects; s.TrustedRoot != "" {
				if s.TrustedRoot, err = trust.KeepRoot(s.TrustedRoot); err != nil {
					return err
				}
			}
			f.Add(s)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, s := range signers {
		fmt.Fprintln(cmd.OutOrStdout(), "trusted", text.Visible(s.String()))
	}
	return nil
}

func trustListCommand() *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show the trusted signers and the revoked seals",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			policy, err := trust.Load()
			if err != nil {
				return err
			}
			return output.write(cmd, func(w io.Writer, style report.Style) error {
				if output.format.value == "json" {
					return report.TrustJSON(w, policy)
				}
				return report.Trust(w, policy, style)
			})
		},
	}
	output.register(cmd, "text", "json")
	return cmd
}

func trustRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove SIGNER",
		Short: "Stop trusting a signer, by name, identity, fingerprint or key file",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			fingerprint, _ := trust.KeyFingerprint(args[0]) // it may be a name instead
			err := trust.Edit(func(f *trust.File) error {
				if f.Remove(args[0]) == 0 && f.Remove(fingerprint) == 0 {
					return hint.With(fmt.Errorf("%q is not among your signers", args[0]), `"doorseal trust list" shows them`)
				}
				return nil
			})
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "no longer trusted:", text.Visible(cmp.Or(fingerprint, args[0])))
			}
			return err
		},
	}
}

func trustRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke [PATH | SEAL-ID]",
		Short: "Revoke a project's seals from before its newest, or one seal by its id",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			target := append(args, ".")[0]
			revocation, done := trust.Revocation{Seal: target}, "revoked the seal "+target
			if !attest.IsID(target) {
				status, err := inspect(target)
				if err != nil {
					return err
				}
				newest := status.Newest
				if newest == nil {
					return hint.With(fmt.Errorf("%s has no trusted seal to keep", target), `make one with "doorseal seal", then revoke those before it`)
				}
				revocation = trust.Revocation{Project: newest.Project, Before: newest.Time}
				done = fmt.Sprintf("revoked the seals of project %s from before %s", newest.Project, newest.Time.Format(time.RFC3339))
			}
			err := trust.Edit(func(f *trust.File) error {
				if !slices.Contains(f.Revoked, revocation) {
					f.Revoked = append(f.Revoked, revocation)
				}
				return nil
			})
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), done)
			}
			return err
		},
	}
}
