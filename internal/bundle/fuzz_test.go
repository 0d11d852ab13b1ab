package bundle

import (
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
)

// FuzzArchive holds that no name leaves an archive, and that one which verifies holds the signed rule and no other.
func FuzzArchive(f *testing.F) {
	key, rule := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), []byte("package a\n")
	claims := fmt.Appendf(nil, `{"files": [{"name": "a.rego", "algorithm": "SHA-256", "hash": "%x"}]}`, sha256.Sum256(rule))
	token := must(must(must(jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, nil)).Sign(claims)).CompactSerialize())
	signed, public := pack(map[string][]byte{"/a.rego": rule, signaturesName: []byte(`{"signatures": ["` + token + `"]}`)}), save(f, publicPEM(key))
	must(Open(save(f, signed), public))
	for _, archive := range [][]byte{signed, pack(map[string][]byte{"../b/data.json": []byte("{}")})} {
		f.Add(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(archive))))))
	}
	f.Fuzz(func(t *testing.T, tarball []byte) {
		var archive bytes.Buffer
		zipped := must(gzip.NewWriterLevel(&archive, gzip.NoCompression))
		must(zipped.Write(tarball))
		must(0, zipped.Close())
		b := &Bundle{Archive: archive.Bytes(), Files: map[string][]byte{}}
		if b.unpack() != nil {
			return
		}
		for name := range b.Files {
			if strings.HasPrefix(name, "/") || strings.Contains("/"+name, "/../") {
				t.Errorf("it holds %q", name)
			}
		}
		if b.verify(public) == nil && (len(b.Files) != 2 || !bytes.Equal(b.Files["a.rego"], rule)) {
			t.Errorf("it verifies with %q", b.Files)
		}
	})
}
