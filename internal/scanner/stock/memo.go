package stock

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/xdg"
)

const (
	memoVersion = 1
	// worthRemembering is the size from which parsing costs more than the memo does.
	worthRemembering = 32 << 10
)

// A memo holds what was kept of one lockfile's content. A nil one holds nothing.
type memo struct {
	Version  int       `json:"version"`
	Key      string    `json:"key"`
	Packages []Package `json:"packages"`

	file string
}

// build identifies this doorseal and its extractors.
var build = sync.OnceValue(func() string {
	info, _ := debug.ReadBuildInfo()
	if info == nil {
		return ""
	}
	return info.String()
})

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// memoOf uses the state folder, because CI often moves the cache folder into the checkout, which must not vouch for itself.
func (r *Reader) memoOf(name string, data []byte) *memo {
	if r.Basis == nil || len(data) < worthRemembering {
		return nil
	}
	state, err := xdg.State()
	if _, inside := source.Below(r.Tree.Dir, state); err != nil || inside && r.Tree.Dir != "" {
		return nil
	}
	key := fact.Digest(build(), r.Basis(), name, digest(data))
	// Keys share 4,096 files, so nothing has to be evicted.
	return &memo{Version: memoVersion, Key: key, file: filepath.Join(state, "lockfiles", key[:3]+".json")}
}

func (m *memo) recall(packages *[]Package) bool {
	if m == nil {
		return false
	}
	var kept memo
	data, err := os.ReadFile(m.file)
	if err != nil || json.Unmarshal(data, &kept) != nil || kept.Version != m.Version || kept.Key != m.Key {
		return false
	}
	*packages = kept.Packages
	return true
}

func (m *memo) keep(packages []Package) {
	m.Packages = packages
	data, _ := json.Marshal(m)              // it holds only strings and numbers
	_ = safefile.WritePrivate(m.file, data) // without it, the next scan parses again
}
