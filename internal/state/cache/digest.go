//go:build linux

package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/state"
)

// settled is how long a file must have been unchanged before its digest is remembered. Within one
// tick of a file system's clock, a second write would leave the stamp as it was.
const settled = 2 * time.Second

// A known file had Digest when it had Stamp.
type known struct {
	Stamp  state.Stamp
	Digest string
}

// Digests returns the SHA-256 of each file, and reads only those that changed since the last call.
func (c *Cache) Digests(paths ...string) ([]string, error) {
	index := filepath.Join(c.dir, "digests.json")
	memo := map[string]known{}
	if data, err := os.ReadFile(index); err != nil || json.Unmarshal(data, &memo) != nil || memo == nil {
		memo = map[string]known{}
	}
	digests := make([]string, len(paths))
	learned := false
	for i, path := range paths {
		stamp, err := stampAt(path)
		if err != nil {
			return nil, err
		}
		if memo[path].Stamp == stamp {
			digests[i] = memo[path].Digest
			continue
		}
		isSettled := time.Since(time.Unix(0, stamp.Changed)) > settled
		if digests[i], err = digest(path); err != nil {
			return nil, err
		}
		if isSettled {
			memo[path], learned = known{stamp, digests[i]}, true
		}
	}
	if !learned {
		return digests, nil
	}
	for path, file := range memo {
		if stamp, _ := stampAt(path); stamp != file.Stamp {
			delete(memo, path)
		}
	}
	return digests, c.write(index, func(file *os.File) error { return json.NewEncoder(file).Encode(memo) })
}

func stampAt(path string) (state.Stamp, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return state.Stamp{}, &os.PathError{Op: "stat", Path: path, Err: err}
	}
	return state.StampOf(&stat), nil
}

func digest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
