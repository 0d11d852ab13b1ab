package signature

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	common "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	"github.com/sigstore/sigstore-go/pkg/sign"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	sigstore "github.com/sigstore/sigstore/pkg/signature"
	"golang.org/x/crypto/ssh"
	"google.golang.org/protobuf/encoding/protojson"
)

// A Signer makes bundles.
type Signer interface {
	// Public returns the signer's key, or nil if it signs with a certificate.
	Public() *PublicKey
	// Sign returns the bundle for an in-toto statement.
	Sign(ctx context.Context, statement []byte) ([]byte, error)
	// Check verifies a bundle that Sign made, as others will.
	Check(b *Bundle, artifact []byte) error
}

// A PublicKey is one that Sigstore can verify with.
type PublicKey struct {
	crypto.PublicKey
	der     []byte
	details sigstore.AlgorithmDetails
}

func newPublicKey(key crypto.PublicKey) (*PublicKey, error) {
	details, err := sigstore.GetDefaultAlgorithmDetails(key)
	if err != nil {
		return nil, errors.New("its kind is not supported: use ECDSA, Ed25519, or RSA of 2048, 3072 or 4096 bits")
	}
	der, err := x509.MarshalPKIXPublicKey(key)
	return &PublicKey{key, der, details}, err
}

// ParsePublicKey reads a public key in PEM or OpenSSH form.
func ParsePublicKey(data []byte) (*PublicKey, error) {
	if key, _, _, _, err := ssh.ParseAuthorizedKey(data); err == nil {
		return fromSSH(key)
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey(data)
	if err != nil {
		return nil, errors.New("it is not a public key in PEM or OpenSSH form")
	}
	return newPublicKey(key)
}

func fromSSH(key ssh.PublicKey) (*PublicKey, error) {
	plain, ok := key.(ssh.CryptoPublicKey)
	// A FIDO key signs a message of its own making, which no Sigstore client would verify.
	if !ok || key.Type() == ssh.KeyAlgoSKECDSA256 || key.Type() == ssh.KeyAlgoSKED25519 {
		return nil, fmt.Errorf("keys of the type %s cannot make Sigstore signatures", key.Type())
	}
	return newPublicKey(plain.CryptoPublicKey())
}

// Fingerprint returns the SHA-256 of the key's DER form.
func (k *PublicKey) Fingerprint() string {
	sum := sha256.Sum256(k.der)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// PEM returns the key as cosign and openssl read it.
func (k *PublicKey) PEM() string {
	return string(cryptoutils.PEMEncode(cryptoutils.PublicKeyPEMType, k.der))
}

// A Key is a [Signer] that holds a private key, or can ask its holder.
type Key struct {
	public      *PublicKey
	signMessage func(message []byte) ([]byte, error)
}

// NewKey returns the signer for a private key.
func NewKey(private crypto.PrivateKey) (*Key, error) {
	signer, ok := private.(crypto.Signer)
	if !ok {
		return nil, errors.New("it cannot sign")
	}
	public, err := newPublicKey(signer.Public())
	if err != nil {
		return nil, err
	}
	return &Key{public, func(message []byte) ([]byte, error) {
		return crypto.SignMessage(signer, rand.Reader, message, public.details.GetHashType())
	}}, nil
}

// Public implements [Signer].
func (k *Key) Public() *PublicKey { return k.public }

// Sign implements [Signer].
func (k *Key) Sign(ctx context.Context, statement []byte) ([]byte, error) {
	return makeBundle(statement, keypair{k}, sign.BundleOptions{Context: ctx})
}

// Check implements [Signer].
func (k *Key) Check(b *Bundle, artifact []byte) error {
	return b.VerifyKey(artifact, k.public.PublicKey)
}

func makeBundle(statement []byte, key sign.Keypair, options sign.BundleOptions) ([]byte, error) {
	signed, err := sign.Bundle(&sign.DSSEData{Data: statement, PayloadType: payloadType}, key, options)
	if err != nil {
		return nil, fmt.Errorf("cannot sign: %w", err)
	}
	data, err := protojson.Marshal(signed)
	return append(data, '\n'), err
}

// keypair is a Key as sigstore-go wants it.
type keypair struct{ *Key }

func (k keypair) GetHashAlgorithm() common.HashAlgorithm { return k.public.details.GetProtoHashType() }
func (k keypair) GetPublicKey() crypto.PublicKey         { return k.public.PublicKey }
func (k keypair) GetPublicKeyPem() (string, error)       { return k.public.PEM(), nil }

// GetKeyAlgorithm is only asked for Fulcio, which is never given a lasting key.
func (k keypair) GetKeyAlgorithm() string { return "" }

func (k keypair) GetSigningAlgorithm() common.PublicKeyDetails {
	return k.public.details.GetSignatureAlgorithm()
}

func (k keypair) GetHint() []byte {
	sum := sha256.Sum256(k.public.der)
	return base64.StdEncoding.AppendEncode(nil, sum[:])
}

// SignData returns no digest, as a DSSE envelope holds none.
func (k keypair) SignData(_ context.Context, data []byte) (signature, digest []byte, err error) {
	signature, err = k.signMessage(data)
	return signature, nil, err
}
