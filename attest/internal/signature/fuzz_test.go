package signature

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"testing"

	"golang.org/x/crypto/ssh"
)

// fixedKey is the same in each of the fuzzer's processes.
func fixedKey(f *testing.F) *Key {
	f.Helper()
	key, err := NewKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		f.Fatal(err)
	}
	return key
}

// FuzzBundle holds that no bundle verifies with another statement than the one that was signed, or for another artifact.
func FuzzBundle(f *testing.F) {
	key, artifact := fixedKey(f), []byte("lock")
	statement := fmt.Appendf(nil, `{"_type":"https://in-toto.io/Statement/v1","subject":[{"name":"a","digest":{"sha256":"%x"}}],"predicateType":"a","predicate":{}}`,
		sha256.Sum256(artifact))
	signed, err := key.Sign(f.Context(), statement)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(signed)
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := Parse(data)
		if err == nil {
			b.Certified()
			err = key.Check(b, artifact)
		}
		if err != nil {
			if bytes.Equal(data, signed) {
				t.Fatal(err)
			}
			return
		}
		if got, _ := b.Statement(); !bytes.Equal(got, statement) || key.Check(b, []byte("other")) == nil {
			t.Errorf("it verifies with the statement %q, or for another artifact", got)
		}
	})
}

// FuzzPublicKey holds that a key which is read keeps its fingerprint when it is written and read again.
func FuzzPublicKey(f *testing.F) {
	public := fixedKey(f).Public()
	forSSH, err := ssh.NewPublicKey(public.PublicKey)
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte(public.PEM()))
	f.Add(ssh.MarshalAuthorizedKey(forSSH))
	f.Fuzz(func(t *testing.T, data []byte) {
		if key, err := ParsePublicKey(data); err == nil {
			if again, err := ParsePublicKey([]byte(key.PEM())); err != nil || again.Fingerprint() != key.Fingerprint() {
				t.Errorf("%s is read again as %v, %v", key.PEM(), again, err)
			}
		}
	})
}
