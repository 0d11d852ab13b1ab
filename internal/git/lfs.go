package git

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/safefile"
)

// LFSPrefix sets the name of a Git LFS object apart from those of git's own.
const LFSPrefix = "lfs/"

// MaxPointer is the size that no pointer reaches.
const MaxPointer = 1024

// A Pointer is what a commit holds in the place of a file that Git LFS stores.
type Pointer struct {
	OID  string
	Size int64
}

var pointerForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*version \S+\s+(?:ext-\S+ \S+\s+)*oid sha256:([0-9a-f]{64})\s+size (\d{1,18})\s*$`)
})

// ParsePointer reports whether a file's content is a pointer.
func ParsePointer(content []byte) (Pointer, bool) {
	if len(content) >= MaxPointer {
		return Pointer{}, false
	}
	parts := pointerForm().FindSubmatch(content)
	if parts == nil {
		return Pointer{}, false
	}
	size, _ := strconv.ParseInt(string(parts[2]), 10, 64) // 18 digits fit
	return Pointer{string(parts[1]), size}, true
}

// Copy copies an object, and fails unless it is the one that p names.
func (p Pointer) Copy(to io.Writer, object io.Reader) error {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(to, hash), io.LimitReader(object, p.Size+1))
	if err == nil && (size != p.Size || hex.EncodeToString(hash.Sum(nil)) != p.OID) {
		return fmt.Errorf("the LFS object %.10s does not fit its hash", p.OID)
	}
	return err
}

// Pointers returns those among the new objects.
func (in *Incoming) Pointers() (all []Pointer) {
	for _, name := range in.order {
		if p, ok := ParsePointer(in.repo.objects().incoming[name].data); ok {
			all = append(all, p)
		}
	}
	return all
}

func (r *Repo) lfsPath(oid string) string {
	store := filepath.Join(r.commonDir, "lfs")
	if elsewhere := r.Config().Get("lfs.storage").Value; elsewhere != "" {
		store = beside(r.commonDir, elsewhere)
	}
	return filepath.Join(store, "objects", oid[:2], oid[2:4], oid)
}

// OpenLFS opens an object in the repository's store.
func (r *Repo) OpenLFS(oid string) (*os.File, error) {
	if len(oid) != 2*sha256.Size || strings.Trim(oid, "0123456789abcdef") != "" {
		return nil, errors.New("it names no LFS object")
	}
	return openFile(r.lfsPath(oid))
}

// KeepLFS puts an object in the store, whole and verified or not at all.
func (r *Repo) KeepLFS(p Pointer, object io.Reader) error {
	path := r.lfsPath(p.OID)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	safefile.Sweep(path)
	return safefile.Fill(path, 0o644, func(file *os.File) error { return p.Copy(file, object) })
}
