package trust

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/config"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/state"
)

// Add has this user trust the signers, unless the system's file fixes them.
func Add(signers ...attest.TrustedSigner) error {
	system, err := readFile(systemFile())
	if err != nil {
		return err
	}
	if system.OnlyTheseSigners {
		return hint.With(fmt.Errorf("%s fixes the signers on this machine", system.Path), "ask its administrator to add the signer")
	}
	return edit(func(f *File) (err error) {
		for _, s := range signers {
			if s.TrustedRoot != "" {
				if s.TrustedRoot, err = keepRoot(s.TrustedRoot); err != nil {
					return err
				}
			}
			f.add(s)
		}
		return nil
	})
}

// add trusts a signer. One that is known already gains the new projects.
func (f *File) add(s attest.TrustedSigner) {
	i := slices.IndexFunc(f.Signers, func(known attest.TrustedSigner) bool {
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

// keepRoot copies a trusted root into the user's config, so that no later change
// to the original, which may lie in a project, moves trust. It returns the name
// for [attest.TrustedSigner.TrustedRoot].
func keepRoot(path string) (string, error) {
	if err := attest.CheckTrustedRoot(path); err != nil {
		return "", err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	dir, err := state.ConfigDir()
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("roots/%x.json", sha256.Sum256(data))
	return name, safefile.WritePrivate(filepath.Join(dir, name), data)
}

// Remove drops this user's signers with a name, identity, fingerprint or key file. It returns the
// key's fingerprint, or else the reference.
func Remove(reference string) (string, error) {
	fingerprint, _ := attest.KeyFingerprint(reference) // it may be a name instead
	return cmp.Or(fingerprint, reference), edit(func(f *File) error {
		if !f.remove(reference) && !f.remove(fingerprint) {
			return hint.With(fmt.Errorf("%q is not among your signers", reference), `"doorseal trust list" shows them`)
		}
		return nil
	})
}

func (f *File) remove(name string) bool {
	before := len(f.Signers)
	f.Signers = slices.DeleteFunc(f.Signers, func(s attest.TrustedSigner) bool {
		return name != "" && slices.Contains([]string{s.Name, s.Key, s.Identity, s.IdentityRegexp}, name)
	})
	return len(f.Signers) < before
}

// Revoke adds a revocation to this user's file.
func Revoke(r attest.Revocation) error {
	return edit(func(f *File) error {
		if !slices.Contains(f.Revoked, r) {
			f.Revoked = append(f.Revoked, r)
		}
		return nil
	})
}

// edit changes the user's file, one process at a time.
func edit(change func(*File) error) error {
	path, unlock, err := lockUserFile(fileName)
	if err != nil {
		return err
	}
	defer unlock()
	f, err := readFile(path)
	if err != nil {
		return err
	}
	if err := change(f); err != nil {
		return err
	}
	f.Version = config.Version
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(f), encoder.Close()); err != nil {
		return err
	}
	return safefile.WritePrivate(path, out.Bytes())
}
