package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	opa "github.com/open-policy-agent/opa/v1/bundle"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(t testing.TB, data []byte) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func publicPEM(key crypto.Signer) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(key.Public()))})
}

func privatePEM(key crypto.Signer) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})
}

// signedByOPA returns a bundle from the code behind "opa build --signing-key".
func signedByOPA(t testing.TB, key []byte, algorithm string) []byte {
	t.Helper()
	b := opa.Bundle{
		Manifest: opa.Manifest{Revision: "1"},
		Data:     map[string]any{"z": []any{"<é&>", 1.5, nil}, "a": map[string]any{"b": true}},
		Modules: []opa.ModuleFile{
			{URL: "/a/rule.rego", Path: "/a/rule.rego", Raw: []byte("package a\n")},
			{URL: "/b.rego", Path: "/b.rego", Raw: []byte("package b\n")},
		},
	}
	var archive bytes.Buffer
	if err := b.GenerateSignature(opa.NewSigningConfig(string(key), algorithm, ""), "default", false); err != nil {
		t.Fatal(err)
	}
	if err := opa.NewWriter(&archive).DisableFormat(true).Write(b); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func pack(files map[string][]byte) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for name, data := range files {
		must(0, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(data))}))
		must(archive.Write(data))
	}
	must(0, archive.Close())
	must(0, zipped.Close())
	return out.Bytes()
}

func TestOpensWhatOPASigned(t *testing.T) {
	rsaKey := must(rsa.GenerateKey(rand.Reader, 2048))
	for algorithm, key := range map[string]crypto.Signer{"RS256": rsaKey, "PS384": rsaKey, "ES256": must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))} {
		b, err := Open(save(t, signedByOPA(t, privatePEM(key), algorithm)), save(t, publicPEM(key)))
		if err != nil || string(b.Files["a/rule.rego"]) != "package a\n" || b.Files["data.json"] == nil {
			t.Errorf("%s: got %v, %v", algorithm, b, err)
		}
	}
}

func TestRefusesWhatWasNotSigned(t *testing.T) {
	key, stranger := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	archive, public := signedByOPA(t, privatePEM(key), "ES256"), save(t, publicPEM(key))
	signed := must(Open(save(t, archive), public))
	with := func(name, content string) []byte {
		files := maps.Clone(signed.Files)
		if files[name] = []byte(content); content == "" {
			delete(files, name)
		}
		return pack(files)
	}
	for _, c := range []struct {
		archive   []byte
		key, want string
	}{
		{with("b.rego", "package c\n"), public, "b.rego is not what was signed"},
		{with("data.json", "{}"), public, "data.json is not what was signed"},
		{with("b.rego", ""), public, "b.rego was signed, and is missing"},
		{with("c.rego", "package c\n"), public, "does not cover c.rego"},
		{with("a/data.yml", "a: 1"), public, "does not cover a/data.yml"},
		{with("./b.rego", "package c\n"), public, "holds b.rego twice"},
		{with(signaturesName, ""), public, "it is not signed"},
		{with(signaturesName, `{"signatures": ["eyJhbGciOiJub25lIn0.e30."]}`), public, "is not one by an RSA"},
		{signedByOPA(t, []byte(strings.Repeat("shared secret", 4)), "HS256"), public, "is not one by an RSA"},
		{signedByOPA(t, privatePEM(stranger), "ES256"), public, "not by the key given"},
		{archive, "", "no key to check it with"},
		{archive, save(t, privatePEM(key)), "not a public key"},
		{archive[:len(archive)-4], public, "unexpected EOF"},
		{[]byte("package a"), "", "neither a folder nor a bundle"},
		{pack(map[string][]byte{"filler": make([]byte, maxSize)}), "", "more than 16 MiB"},
	} {
		if _, err := Open(save(t, c.archive), c.key); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestFolderThatLinksToItselfEnds(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink(".", filepath.Join(dir, "again")); err != nil {
		t.Skip(err)
	}
	if _, err := Open(dir, ""); err == nil || !strings.Contains(err.Error(), "in a circle") {
		t.Errorf("got %v", err)
	}
}
