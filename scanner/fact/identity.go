package fact

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
)

// Digest hashes the parts so that no two lists of parts collide.
func Digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		_, _ = io.WriteString(h, strconv.Itoa(len(part))+":")
		_, _ = io.WriteString(h, part)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// Identify sorts the facts and gives each an ID. Facts that share a file, kind
// and name are numbered in the order of the file.
func Identify(facts []Fact) {
	slices.SortStableFunc(facts, compare)
	seen := make(map[string]int, len(facts))
	for i := range facts {
		f := &facts[i]
		id := f.Path + "#" + string(f.Kind) + ":" + f.Name
		f.ID = id
		// The loop is for a name that itself ends like a number.
		for seen[f.ID] > 0 {
			seen[id]++
			f.ID = id + "#" + strconv.Itoa(seen[id])
		}
		seen[f.ID] = 1
	}
}
