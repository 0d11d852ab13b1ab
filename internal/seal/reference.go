package seal

import (
	"fmt"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/seal/trust"
	"github.com/doorseal/doorseal/scanner/source"
)

// ProjectID returns a reference that is an id, or else the id of the project in that folder.
func ProjectID(reference string) (string, error) {
	if attest.IsID(reference) {
		return reference, nil
	}
	status, err := inspectFolder(reference)
	if err != nil {
		return "", err
	}
	if status.Project() == "" {
		return "", fmt.Errorf("%s has no seal, and so no project id", reference)
	}
	return status.Project(), nil
}

// Revoke withdraws the seal with an id, or else all but the newest of the project in that folder.
func Revoke(reference string) (attest.Revocation, error) {
	r := attest.Revocation{Seal: reference}
	if !attest.IsID(reference) {
		status, err := inspectFolder(reference)
		if err != nil {
			return r, err
		}
		if status.Newest == nil {
			return r, hint.With(fmt.Errorf("%s has no trusted seal to keep", reference),
				`make one with "doorseal seal", then revoke those before it`)
		}
		r = attest.Revocation{Project: status.Newest.Project, Before: status.Newest.Time}
	}
	return r, trust.Revoke(r)
}

func inspectFolder(dir string) (*Status, error) {
	tree, err := source.Open(dir)
	if err != nil {
		return nil, err
	}
	policy, err := trust.Load()
	if err != nil {
		return nil, err
	}
	return Inspect(tree, policy, Options{})
}
