// Package attest makes and verifies seals. A seal is a [Lock], which says what a project's agents and
// editors may run, and a Sigstore signature over it.
//
// To hold a project to its seal, [Verify] the signature by a signer that you name, and [Diff] the lock
// against a [Scan]. To seal one, [Sign] a [NewLock] and store the seal's [Files] in the project.
//
// The package keeps no state, and whom to trust is the caller's choice alone. So it cannot tell
// an old seal from the newest, or a project's own from a copy, unless the [Policy] says so.
package attest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/source"
)

// The files of a seal, in the project's top folder.
const (
	LockName      = "doorseal.lock"
	SignatureName = "doorseal.lock.sigstore.json"
)

// Why a project has no seal that counts. Any other error means that the seal is broken.
var (
	ErrNoSeal    = errors.New("there is no seal")
	ErrUntrusted = errors.New("the signer is not trusted")
	ErrRevoked   = errors.New("the seal was revoked")
	ErrConflict  = errors.New("the seal has a merge conflict")
	ErrNewer     = errors.New("it was written by a newer doorseal")
)

// Files are the texts of a seal's two files.
type Files struct {
	Lock      string `json:"lock"`
	Signature string `json:"signature"`
}

// ReadFiles reads a project's seal, and follows no link out of the project. With neither file, the error
// is [ErrNoSeal]. With any other error, it still returns the file that could be read.
func ReadFiles(project fs.FS) (Files, error) {
	tree, missing := source.FromFS(project), 0
	read := func(name string) (string, error) {
		file, err := tree.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			missing++
			return "", fmt.Errorf("%s is missing", name)
		}
		if err != nil {
			return "", fmt.Errorf("%s cannot be read: %w", name, err)
		}
		return text.Decode(file.Data), nil // as git checks it out on Windows, or an editor saves it
	}
	lock, lockErr := read(LockName)
	signature, signatureErr := read(SignatureName)
	if missing == 2 {
		return Files{}, ErrNoSeal
	}
	return Files{lock, signature}, cmp.Or(lockErr, signatureErr)
}

// Verify returns a project's seal, if a signer that the policy names has made it. It needs no network.
// It says nothing of the project's other files: see [Diff].
func Verify(project fs.FS, policy Policy) (*Seal, error) {
	files, err := ReadFiles(project)
	if err != nil {
		return nil, err
	}
	claim, err := ParseClaim(files)
	if err != nil {
		return nil, err
	}
	return claim.Verify(policy)
}
