package attest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/git"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/xdg"
)

// copyHeader starts a copy. It gives the file's mode, and its name with links resolved.
const copyHeader = "doorseal-copy 1 %o %q\n"

// maxHistory bounds the commits that are searched for a sealed file.
const maxHistory = 2000

// copyPath returns the place of a sealed file's private copy, or "" if there can be none.
func copyPath(tree *source.Tree, name, sha256 string) string {
	dir, err := xdg.State()
	folder := folderOf(tree, Options{})
	if err != nil || folder == "" {
		return ""
	}
	return filepath.Join(dir, "copies", fact.Digest(folder, name, sha256)[:40])
}

// KeepCopies keeps each file that is as the seals, which may be nil, have it. One that is
// kept already costs a stat. It does what it can, as a home may be full or read-only.
func KeepCopies(tree *source.Tree, seals ...*Seal) {
	for _, seal := range seals {
		if seal == nil {
			continue
		}
		for name, sha256 := range seal.Lock.Files {
			path := copyPath(tree, name, sha256)
			if _, err := os.Lstat(path); err == nil || path == "" {
				continue
			}
			file, err := tree.Read(name)
			if err != nil || tree.Outside(file.Real) || hexDigest(file.Data) != sha256 {
				continue
			}
			if safefile.WritePrivate(path, append(fmt.Appendf(nil, copyHeader, file.Mode.Perm(), file.Real), file.Data...)) != nil {
				return
			}
		}
	}
}

// Original returns a file as the seal has it, from a private copy or from git's objects,
// or else nil. Wherever it comes from, it has the digest that is in the lock.
func (s *Seal) Original(tree *source.Tree, name string) *source.File {
	sha256 := s.Lock.Files[name]
	path := copyPath(tree, name, sha256)
	if kept, err := os.ReadFile(path); err == nil {
		header, data, _ := bytes.Cut(kept, []byte("\n"))
		file := &source.File{Data: data}
		if _, err := fmt.Sscanf(string(header)+"\n", copyHeader, &file.Mode, &file.Real); err == nil && hexDigest(data) == sha256 {
			return file
		}
	}
	repo := git.Find(tree.Dir)
	if tree.Dir == "" || repo == nil || !source.InProject(name) {
		return nil
	}
	for _, commit := range repo.History(maxHistory) {
		committed, err := repo.TreeAt(commit)
		if err != nil {
			continue
		}
		file, err := committed.Read(name)
		if err != nil {
			continue
		}
		// The seal may be of a checkout with other line ends than git stores.
		for _, data := range [][]byte{file.Data, bytes.ReplaceAll(file.Data, []byte("\n"), []byte("\r\n"))} {
			if hexDigest(data) == sha256 {
				return &source.File{Real: file.Real, Data: data, Mode: 0o644 | file.Mode&0o111}
			}
		}
	}
	return nil
}

// Files returns the content of the seal's own two files, by name.
func (s *Seal) Files() map[string]string {
	return map[string]string{LockName: s.stored.Lock, SignatureName: s.stored.Signature}
}
