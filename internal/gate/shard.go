package gate

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// A Shard is one part of a list of paths. The zero value is all of it.
type Shard struct{ index, count uint64 }

// Type names the kind of value, for a flag.
func (s *Shard) Type() string { return "string" }

func (s *Shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.index, s.count)
}

// Set reads "I/N".
func (s *Shard) Set(value string) error {
	index, count, _ := strings.Cut(value, "/")
	var indexErr, countErr error
	s.index, indexErr = strconv.ParseUint(index, 10, 32)
	s.count, countErr = strconv.ParseUint(count, 10, 32)
	if indexErr != nil || countErr != nil || s.count == 0 || s.index > s.count {
		return errors.New("use I/N, such as 3/8, with I from 0 to N-1 or from 1 to N")
	}
	return nil
}

// holds goes by the path alone, so jobs agree even if their lists differ. Kubernetes
// counts jobs from 0 and GitLab from 1: with shard N as shard 0, both cover everything.
func (s *Shard) holds(dir string) bool {
	sum := sha256.Sum256([]byte(path.Clean(filepath.ToSlash(dir))))
	return s.count == 0 || binary.BigEndian.Uint64(sum[:])%s.count == s.index%s.count
}
