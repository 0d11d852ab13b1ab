package stock

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/safefile"
)

const (
	memoVersion = 1
	// worthRemembering is the size from which parsing costs more than the memo does.
	worthRemembering = 32 << 10
)

// A Memory is a folder that only this user writes to, and the identity of the program that reads it. The zero Memory is none.
type Memory struct{ Folder, Program string }

// A memo holds what was kept of one lockfile's content. A nil one holds nothing.
type memo struct {
	Version  int       `json:"version"`
	Key      string    `json:"key"`
	Packages []Package `json:"packages"`

	file string
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (r *Reader) memoOf(name string, data []byte) *memo {
	if r.Memory.Folder == "" || len(data) < worthRemembering {
		return nil
	}
	key := fact.Digest(r.Memory.Program, r.Basis(), name, digest(data))
	// Keys share 4,096 files, so nothing has to be evicted.
	return &memo{Version: memoVersion, Key: key, file: filepath.Join(r.Memory.Folder, "lockfiles", key[:3]+".json")}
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
