// Package trust knows whose seals count. It reads flags, the user's config and
// the system's, and never the scanned tree.
package trust

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/doorseal/doorseal/internal/attest/signature"
	"github.com/doorseal/doorseal/internal/xdg"
)

const fileName = "trust.yaml"

// A Policy is all that this user and this machine have decided.
type Policy struct {
	System, User *File
	// Given are the signers from flags. They take the place of those in files.
	Given []Signer
	// Also are trusted beside the others.
	Also []Signer
}

// Load reads the system's file and the user's.
func Load() (*Policy, error) {
	system, err := readFile(systemFile())
	if err != nil {
		return nil, err
	}
	p := &Policy{System: system, User: &File{}}
	if dir, homeless := xdg.Config(); homeless == nil {
		p.User, err = readFile(filepath.Join(dir, fileName))
	}
	return p, err
}

// Dirs returns the folder of the system's config, and then the user's if there is a home.
func Dirs() []string {
	dirs := []string{filepath.Dir(systemFile())}
	if dir, err := xdg.Config(); err == nil {
		dirs = append(dirs, dir)
	}
	return dirs
}

// systemFile lets DOORSEAL_SYSTEM_ROOT move the file only on a machine that has
// no system config at all, or any user could switch that off with a variable.
func systemFile() string {
	path := "/etc/doorseal/" + fileName
	moved := filepath.Join(os.Getenv("DOORSEAL_SYSTEM_ROOT"), path)
	if runtime.GOOS == "windows" {
		path = filepath.Join(cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`), "doorseal", fileName)
	}
	if _, err := os.Lstat(filepath.Dir(path)); err != nil && os.Getenv("DOORSEAL_SYSTEM_ROOT") != "" {
		return moved
	}
	return path
}

// Allowing returns the entries that let an identity seal a project.
func (p *Policy) Allowing(who signature.Identity, project string) []Signer {
	allowing := func(signers []Signer) []Signer {
		return slices.DeleteFunc(slices.Clone(signers), func(s Signer) bool { return !s.allows(who, project) })
	}
	switch {
	case len(p.Given) > 0 && len(allowing(p.Given)) == 0 && len(allowing(p.Also)) == 0:
		return nil
	case p.System.OnlyTheseSigners:
		return allowing(p.System.signers())
	case len(p.Given) > 0:
		return allowing(slices.Concat(p.Given, p.Also))
	}
	return allowing(slices.Concat(p.System.signers(), p.User.signers(), p.Also))
}

// Revoked reports whether a seal has been withdrawn.
func (p *Policy) Revoked(seal, project string, made time.Time) bool {
	return slices.ContainsFunc(slices.Concat(p.System.Revoked, p.User.Revoked), func(r Revocation) bool {
		return r.Seal == seal || r.Project == project && made.Before(r.Before)
	})
}
