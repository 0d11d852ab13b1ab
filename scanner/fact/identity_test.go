package fact_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/scanner/fact"
)

func TestDigestHashesEachPartAfterItsLength(t *testing.T) {
	for size := range 2200 {
		long := strings.Repeat("abcdefg", size)[:size]
		want := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "1:a%d:%s0:%[1]d:%[2]s", size, long)))
		if got := fact.Digest("a", long, "", long); got != want {
			t.Fatalf("with parts of %d bytes, the digest is %s, not %s", size, got, want)
		}
	}
}
