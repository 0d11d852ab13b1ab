// Package bundle reads the files of a policy from a folder or from an OPA bundle,
// and checks a bundle's signature. OPA's own reader is not for a suspect tree: it
// bounds no archive's total size, and does not read through a [source.Tree].
package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/source"
)

const (
	maxSize    = 16 << 20
	maxEntries = 10_000
)

var errTooLarge = errors.New("it holds more than 16 MiB or 10,000 files")

// A Bundle holds the files that make up a policy.
type Bundle struct {
	// Name is the path of the folder or the archive.
	Name string
	// Archive is the archive's bytes, or nil for a folder.
	Archive []byte
	// Files are by their path inside.
	Files map[string][]byte

	size, entries int
}

// Open reads a policy on the host. Given a public key's file, it returns only what that key signed.
func Open(name, keyFile string) (*Bundle, error) {
	b, err := onHost(name)
	switch {
	case err != nil:
	case keyFile != "":
		err = b.verify(keyFile)
	case b.Files[signaturesName] != nil:
		err = hint.With(errors.New("it is signed, and there is no key to check it with"), `name the public key with --policy-key, or "policy-key" in trust.yaml`)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the policy %s: %w", name, err)
	}
	return b, nil
}

func onHost(name string) (*Bundle, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, fspath.Cause(err)
	}
	dir, inner := name, "."
	if !info.IsDir() {
		dir, inner = filepath.Dir(name), "./"+filepath.Base(name)
	}
	tree, err := source.Open(dir)
	if err != nil {
		return nil, err
	}
	b := &Bundle{Name: filepath.ToSlash(filepath.Clean(name)), Files: map[string][]byte{}}
	return b, b.read(tree, inner)
}

// InProject reads a policy that a project holds. No link leads it out of the project.
func InProject(project fs.FS, name string) (*Bundle, error) {
	b := &Bundle{Name: path.Clean(name), Files: map[string][]byte{}}
	return b, b.read(source.FromFS(project), b.Name)
}

// Path returns how a message names one of the files.
func (b *Bundle) Path(file string) string { return path.Join(b.Name, file) }

// Sources returns a copy of what the policy was read from, by path: a folder's files, or the archive.
func (b *Bundle) Sources() map[string][]byte {
	if b.Archive != nil {
		return map[string][]byte{b.Name: bytes.Clone(b.Archive)}
	}
	files := map[string][]byte{}
	for file, data := range b.Files {
		files[b.Path(file)] = bytes.Clone(data)
	}
	return files
}

// IsData reports whether a file holds data for the rules, as OPA names such files.
func IsData(file string) bool { return text.MatchAny("data.json data.yaml data.yml", path.Base(file)) }

func matters(file string) bool {
	return IsData(file) || file == signaturesName || text.MatchAny("*.rego README.md", path.Base(file))
}

func (b *Bundle) read(tree *source.Tree, name string) error {
	if tree.IsDir(name) {
		return b.readFolder(tree, name, ".")
	}
	file, err := tree.Read(name)
	if err != nil {
		return err
	}
	b.Archive = file.Data
	return b.unpack()
}

func (b *Bundle) readFolder(tree *source.Tree, dir, inner string) error {
	dir, _, err := tree.Resolve(dir)
	if err != nil {
		return err
	}
	if !source.InProject(dir) || strings.Count(inner, "/") > 32 {
		return fmt.Errorf("%s: a link leads out of it, or in a circle", inner)
	}
	entries, err := fs.ReadDir(tree.Project, path.Clean(dir))
	if b.entries += len(entries); b.entries > maxEntries {
		return errTooLarge
	}
	for _, entry := range entries {
		name, file := source.Child(dir, entry.Name()), path.Join(inner, entry.Name())
		switch {
		case err != nil, strings.HasPrefix(entry.Name(), ".") && file != signaturesName:
		case tree.IsDir(name):
			err = b.readFolder(tree, name, file)
		case matters(file):
			content, unread := tree.Read(name)
			if unread != nil {
				return fmt.Errorf("%s: %w", file, unread)
			}
			err = b.add(file, content.Data)
		}
	}
	return fspath.Cause(err)
}

func (b *Bundle) unpack() error {
	unzipped, err := gzip.NewReader(bytes.NewReader(b.Archive))
	if err != nil {
		return errors.New("it is neither a folder nor a bundle (.tar.gz)")
	}
	// Reading to the end has gzip check its sum.
	data, err := io.ReadAll(io.LimitReader(unzipped, maxSize+1))
	if len(data) > maxSize {
		return errTooLarge
	}
	for archive := tar.NewReader(bytes.NewReader(data)); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || header.Typeflag == tar.TypeDir || !matters(inside(header.Name)) {
			continue
		}
		if header.Typeflag != tar.TypeReg || header.Size > maxSize {
			return fmt.Errorf("%s: %w", header.Name, source.ErrNotRegular)
		}
		var content []byte
		if content, err = io.ReadAll(archive); err == nil {
			err = b.add(inside(header.Name), content)
		}
	}
	return err
}

// inside gives one spelling to the names in an archive and in its signature.
func inside(name string) string { return path.Clean("/" + name)[1:] }

func (b *Bundle) add(file string, data []byte) error {
	if _, twice := b.Files[file]; twice {
		return fmt.Errorf("it holds %s twice", file)
	}
	if b.size += len(data); b.size > maxSize || len(b.Files) >= maxEntries {
		return errTooLarge
	}
	b.Files[file] = data
	return nil
}
