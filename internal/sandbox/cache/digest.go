//go:build linux

package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// settled is how long a file must have been unchanged before its digest is remembered. Within one
// tick of a file system's clock, a second write would leave the stamp as it was.
const settled = 2 * time.Second

// A known file had Digest when it had Stamp. The stamp holds the inode's change time, which no
// program can set, unlike the modification time.
type known struct {
	Stamp, Digest string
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
		stamp, changed, err := stampOf(path)
		if err != nil {
			return nil, err
		}
		if memo[path].Stamp == stamp {
			digests[i] = memo[path].Digest
			continue
		}
		isSettled := time.Since(changed) > settled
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
		if stamp, _, _ := stampOf(path); stamp != file.Stamp {
			delete(memo, path)
		}
	}
	return digests, c.write(index, func(file *os.File) error { return json.NewEncoder(file).Encode(memo) })
}

func stampOf(path string) (stamp string, changed time.Time, err error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return "", changed, &os.PathError{Op: "stat", Path: path, Err: err}
	}
	return fmt.Sprint(stat.Dev, stat.Ino, stat.Size, stat.Ctim.Nano()), time.Unix(stat.Ctim.Unix()), nil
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
