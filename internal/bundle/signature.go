package bundle

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/go-jose/go-jose/v4"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/doorseal/doorseal/internal/fspath"
)

// signaturesName holds a JWT that lists each file's hash.
const signaturesName = ".signatures.json"

type signedFile struct{ Name, Hash, Algorithm string }

// verify checks that the key signed these files and no others: leaving a rule out is tampering too.
func (b *Bundle) verify(keyFile string) error {
	key, err := publicKey(keyFile)
	if err != nil {
		return fmt.Errorf("cannot read the key %s: %w", keyFile, err)
	}
	if b.Files[signaturesName] == nil {
		return errors.New("it is not signed")
	}
	signed, err := signedFiles(b.Files[signaturesName], key)
	if err != nil {
		return err
	}
	unsigned := maps.Clone(b.Files)
	delete(unsigned, signaturesName)
	for _, file := range signed {
		name := inside(file.Name)
		data, present := b.Files[name]
		switch {
		case !matters(name):
		case !present:
			return fmt.Errorf("%s was signed, and is missing", name)
		case !file.matches(data):
			return fmt.Errorf("%s is not what was signed", name)
		}
		delete(unsigned, name)
	}
	if len(unsigned) > 0 {
		return fmt.Errorf("its signature does not cover %s", slices.Min(slices.Collect(maps.Keys(unsigned))))
	}
	return nil
}

func publicKey(file string) (crypto.PublicKey, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fspath.Cause(err)
	}
	block, _ := pem.Decode(data)
	if block == nil || block.Type != "PUBLIC KEY" {
		return nil, errors.New("it is not a public key in PEM")
	}
	return x509.ParsePKIXPublicKey(block.Bytes)
}

func signedFiles(signatures []byte, key crypto.PublicKey) ([]signedFile, error) {
	var file struct{ Signatures []string }
	if json.Unmarshal(signatures, &file) != nil || len(file.Signatures) != 1 {
		return nil, errors.New(signaturesName + " must hold one signature")
	}
	// HMAC is left out: whoever could check such a signature could forge it.
	token, err := jose.ParseSignedCompact(file.Signatures[0], []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
	})
	if err != nil {
		return nil, errors.New("its signature is not one by an RSA, ECDSA or Ed25519 key")
	}
	payload, err := token.Verify(key)
	if err != nil {
		return nil, errors.New("its signature is not by the key given")
	}
	var claims struct{ Files []signedFile }
	if err := json.Unmarshal(payload, &claims); err != nil {
		return nil, fmt.Errorf("its signature lists no files: %w", err)
	}
	return claims.Files, nil
}

// matches hashes as OPA does: data by its value, as compact JSON with sorted keys.
func (f signedFile) matches(data []byte) bool {
	algorithm, known := map[string]crypto.Hash{"SHA-256": crypto.SHA256, "SHA-384": crypto.SHA384, "SHA-512": crypto.SHA512}[f.Algorithm]
	if !known {
		return false
	}
	if base := path.Base(f.Name); base == "data.json" || base == "data.yaml" {
		var value any
		var canonical bytes.Buffer
		encoder := json.NewEncoder(&canonical)
		encoder.SetEscapeHTML(false)
		if util.Unmarshal(data, &value) != nil || encoder.Encode(value) != nil {
			return false
		}
		data = bytes.TrimSpace(canonical.Bytes())
	}
	hash := algorithm.New()
	hash.Write(data)
	return hex.EncodeToString(hash.Sum(nil)) == f.Hash
}
