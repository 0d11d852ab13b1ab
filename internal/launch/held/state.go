package held

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path"

	"github.com/doorseal/doorseal/internal/workspace/change"
)

// A State is what is at a path. As in git, of the permissions only the right to run counts.
type State struct {
	Kind       change.Kind `json:"kind"`
	SHA256     string      `json:"sha256,omitempty"`
	Executable bool        `json:"executable,omitempty"`
	Target     change.Name `json:"target,omitempty"`
}

func (s State) comesBack() bool {
	return s.Kind == change.Absent || s.Kind == change.File || s.Kind == change.Folder || s.Kind == change.Link
}

func (s State) sameContent(other State) bool {
	s.Executable = other.Executable
	return s == other
}

// stateOf follows no link, not even above name, which must be plain.
func stateOf(fsys fs.FS, name string) State {
	if !isFolder(fsys, path.Dir(name)) {
		return State{Kind: change.Absent}
	}
	info, err := fs.Lstat(fsys, name)
	var s State
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return State{Kind: change.Absent}
	case err != nil:
	case info.IsDir():
		s.Kind = change.Folder
	case info.Mode().IsRegular():
		s = State{Kind: change.File, Executable: info.Mode()&0o100 != 0}
		var file fs.File
		if file, err = fsys.Open(name); err == nil {
			defer file.Close()
			s.SHA256, err = digest(io.LimitReader(file, info.Size()+1))
		}
	case info.Mode().Type() == fs.ModeSymlink:
		var target string
		target, err = fs.ReadLink(fsys, name)
		s = State{Kind: change.Link, Target: change.Name(target)}
	default:
		s.Kind = change.Special
	}
	if err != nil {
		return State{Kind: change.Unreadable}
	}
	return s
}

// isFolder reports whether dir, and each folder above it, is a folder and not a link to one.
func isFolder(fsys fs.FS, dir string) bool {
	if dir == "." {
		return true
	}
	if !isFolder(fsys, path.Dir(dir)) {
		return false
	}
	info, err := fs.Lstat(fsys, dir)
	return err == nil && info.IsDir()
}

func digest(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}
