// Package sigstoretest is a private Sigstore instance on loopback: an OIDC issuer,
// Fulcio, Rekor and a timestamp authority. It speaks their HTTP APIs and signs for
// real, but has no certificate transparency log.
package sigstoretest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/digitorus/timestamp"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-openapi/runtime"
	"github.com/sigstore/rekor/pkg/generated/models"
	"github.com/sigstore/rekor/pkg/types"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

// Who the issuer takes a browser's user and a CI job to be, and the job's secret.
const (
	Person    = "person@example.invalid"
	Job       = "job@example.invalid"
	JobSecret = "job-secret"
)

// An Instance is a running Sigstore.
type Instance struct {
	*httptest.Server
	// TrustedRoot and SigningConfig are the files that describe it.
	TrustedRoot, SigningConfig string

	log                          *ca.VirtualSigstore
	rootCert, clockCert          *x509.Certificate
	rootKey, clockKey, issuerKey *ecdsa.PrivateKey
}

// Start runs an instance until the test ends.
func Start(t testing.TB) *Instance {
	t.Helper()
	s := &Instance{TrustedRoot: filepath.Join(t.TempDir(), "root.json"), SigningConfig: filepath.Join(t.TempDir(), "config.json")}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET /.well-known/openid-configuration": s.discovery,
		"GET /keys":                             s.keys,
		"GET /authorize":                        s.authorize,
		"POST /token":                           s.exchange,
		"GET /job-token":                        s.jobToken,
		"POST /api/v2/signingCert":              s.certify,
		"POST /api/v1/log/entries":              s.record,
		"POST /api/v1/timestamp":                s.stamp,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if err := handle(w, r); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			}
		})
	}
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	if err := s.setUp(); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *Instance) setUp() (err error) {
	s.issuerKey, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // this cannot fail
	s.clockKey, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if s.log, err = ca.NewVirtualSigstore(); err != nil {
		return err
	}
	if s.rootCert, s.rootKey, err = ca.GenerateRootCa(); err != nil {
		return err
	}
	intermediate, intermediateKey, err := ca.GenerateTSAIntermediate(s.rootCert, s.rootKey)
	if err != nil {
		return err
	}
	since := time.Now().Add(-time.Minute)
	if s.clockCert, err = ca.GenerateTSALeafCert(since, s.clockKey, intermediate, intermediateKey); err != nil {
		return err
	}
	logs := s.log.RekorLogs()
	for id, log := range logs {
		log.ID, _ = hex.DecodeString(id) // the library keeps its text
	}
	trusted, err := root.NewTrustedRoot(root.TrustedRootMediaType01,
		[]root.CertificateAuthority{&root.FulcioCertificateAuthority{Root: s.rootCert, ValidityPeriodStart: since, URI: s.URL}}, nil,
		[]root.TimestampingAuthority{&root.SigstoreTimestampingAuthority{
			Root: s.rootCert, Intermediates: []*x509.Certificate{intermediate}, Leaf: s.clockCert, ValidityPeriodStart: since, URI: s.URL,
		}}, logs)
	if err != nil {
		return err
	}
	rootJSON, err := trusted.MarshalJSON()
	service := func(path string) string {
		return fmt.Sprintf(`[{"url": %q, "majorApiVersion": 1, "validFor": {"start": "2020-01-01T00:00:00Z"}, "operator": "example.invalid"}]`, s.URL+path)
	}
	config := fmt.Sprintf(`{"mediaType": %q, "caUrls": %[2]s, "oidcUrls": %[2]s, "rekorTlogUrls": %[2]s, "tsaUrls": %s,
		"rekorTlogConfig": {"selector": "ANY"}, "tsaConfig": {"selector": "ANY"}}`, root.SigningConfigMediaType02, service(""), service("/api/v1/timestamp"))
	return errors.Join(err, os.WriteFile(s.TrustedRoot, rootJSON, 0o600), os.WriteFile(s.SigningConfig, []byte(config), 0o600))
}

type object = map[string]any

// Token returns an OIDC token for an e-mail address.
func (s *Instance) Token(email, audience, nonce string) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: s.issuerKey}, nil)
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(object{
		"iss": s.URL, "aud": audience, "sub": email, "email": email, "email_verified": true, "nonce": nonce, "exp": time.Now().Add(time.Hour).Unix(),
	}).Serialize()
}

func (s *Instance) discovery(w http.ResponseWriter, _ *http.Request) error {
	return json.NewEncoder(w).Encode(object{
		"issuer": s.URL, "authorization_endpoint": s.URL + "/authorize", "token_endpoint": s.URL + "/token", "jwks_uri": s.URL + "/keys",
		"id_token_signing_alg_values_supported": []string{"ES256"}, "code_challenge_methods_supported": []string{"S256"},
	})
}

func (s *Instance) keys(w http.ResponseWriter, _ *http.Request) error {
	return json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: s.issuerKey.Public()}}})
}

// authorize lets everyone in, and hands the nonce on as the code.
func (s *Instance) authorize(w http.ResponseWriter, r *http.Request) error {
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?state="+r.FormValue("state")+"&code="+r.FormValue("nonce"), http.StatusFound)
	return nil
}

func (s *Instance) exchange(w http.ResponseWriter, r *http.Request) error {
	token, err := s.Token(Person, "sigstore", r.FormValue("code"))
	return errors.Join(err, json.NewEncoder(w).Encode(object{"access_token": "unused", "token_type": "bearer", "id_token": token}))
}

// jobToken is the endpoint that GitHub Actions offers a job.
func (s *Instance) jobToken(w http.ResponseWriter, r *http.Request) error {
	if r.Header.Get("Authorization") != "Bearer "+JobSecret {
		return errors.New("wrong secret")
	}
	token, err := s.Token(Job, r.FormValue("audience"), "")
	return errors.Join(err, json.NewEncoder(w).Encode(object{"value": token}))
}

func (s *Instance) certify(w http.ResponseWriter, r *http.Request) error {
	token, err := jwt.ParseSigned(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), []jose.SignatureAlgorithm{jose.ES256})
	if err != nil {
		return err
	}
	var claims jwt.Claims
	if token.Claims(s.issuerKey.Public(), &claims) != nil || !claims.Audience.Contains("sigstore") {
		return errors.New("the token is not valid here")
	}
	var request struct {
		PublicKeyRequest struct{ PublicKey struct{ Content string } }
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return err
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(request.PublicKeyRequest.PublicKey.Content))
	if err != nil {
		return err
	}
	cert, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		EmailAddresses: []string{claims.Subject}, NotBefore: time.Now().Add(-time.Minute), NotAfter: time.Now().Add(10 * time.Minute),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
		ExtraExtensions: []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 1, 1}, Value: []byte(s.URL)}},
	}, s.rootCert, key, s.rootKey)
	if err != nil {
		return err
	}
	chain := object{"certificates": []string{string(cryptoutils.PEMEncode(cryptoutils.CertificatePEMType, cert))}}
	return json.NewEncoder(w).Encode(object{"signedCertificateEmbeddedSct": object{"chain": chain}})
}

// record checks and stores an entry with Rekor's own code.
func (s *Instance) record(w http.ResponseWriter, r *http.Request) error {
	proposed, err := models.UnmarshalProposedEntry(r.Body, runtime.JSONConsumer())
	if err != nil {
		return err
	}
	entry, err := types.CreateVersionedEntry(proposed)
	if err != nil {
		return err
	}
	body, err := types.CanonicalizeEntry(r.Context(), entry)
	if err != nil {
		return err
	}
	id, idErr := s.log.RekorLogID()
	payload := tlog.RekorPayload{Body: base64.StdEncoding.EncodeToString(body), IntegratedTime: time.Now().Unix(), LogID: id}
	promise, promiseErr := s.log.RekorSignPayload(payload)
	proof, proofErr := s.log.GetInclusionProof(body)
	if err := errors.Join(idErr, promiseErr, proofErr); err != nil {
		return err
	}
	w.Header().Set("ETag", "entry")
	w.WriteHeader(http.StatusCreated)
	return json.NewEncoder(w).Encode(object{"entry": object{
		"body": payload.Body, "integratedTime": payload.IntegratedTime, "logID": id, "logIndex": 0,
		"verification": object{"signedEntryTimestamp": promise, "inclusionProof": proof},
	}})
}

func (s *Instance) stamp(w http.ResponseWriter, r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	request, err := timestamp.ParseRequest(body)
	if err != nil {
		return err
	}
	response, err := (&timestamp.Timestamp{
		HashAlgorithm: request.HashAlgorithm, HashedMessage: request.HashedMessage, Nonce: request.Nonce, Time: time.Now(),
		Policy: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 2},
	}).CreateResponseWithOpts(s.clockCert, s.clockKey, crypto.SHA256)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/timestamp-reply")
	w.WriteHeader(http.StatusCreated)
	_, err = w.Write(response)
	return err
}
