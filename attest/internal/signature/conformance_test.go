package signature

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv"
)

// TestConformance verifies the bundles of sigstore-conformance, of which those named "_fail" must be refused.
func TestConformance(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.Command(testenv.Tool(t, "tar"), "-xzf", testenv.Shared(t, "specs/sigstore-bundles.tar.gz"), "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	bundles, _ := filepath.Glob(filepath.Join(dir, "*", "*", "bundle.sigstore.json"))
	if len(bundles) != 70 {
		t.Fatalf("found %d bundles", len(bundles))
	}
	for _, bundle := range bundles {
		name := filepath.Base(filepath.Dir(bundle))
		err := verifyCase(filepath.Dir(bundle))
		if (err != nil) != strings.HasSuffix(name, "_fail") {
			t.Errorf("%s: got the error %v", name, err)
		} else if err != nil {
			t.Logf("%s: %v", name, err)
		}
	}
}

func verifyCase(dir string) error {
	read := func(name, fallback string) string {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			return string(data)
		}
		return fallback
	}
	bundle, err := Parse([]byte(read("bundle.sigstore.json", "")))
	if err != nil {
		return err
	}
	artifact := []byte(read("artifact", read("../a.txt", "")))
	if pem := read("key.pub", ""); pem != "" {
		key, err := ParsePublicKey([]byte(pem))
		if err != nil {
			return err
		}
		return bundle.VerifyKey(artifact, key.PublicKey)
	}
	rootFile := ""
	if read("trusted_root.json", "") != "" {
		rootFile = filepath.Join(dir, "trusted_root.json")
	}
	root, err := LoadRoot(rootFile)
	if err != nil {
		return err
	}
	const beacon = "https://github.com/sigstore-conformance/extremely-dangerous-public-oidc-beacon/.github/workflows/extremely-dangerous-oidc-beacon.yml@refs/heads/main"
	return bundle.VerifyIdentity(artifact, Identity{
		Name: strings.TrimSpace(read("identity", beacon)), Issuer: strings.TrimSpace(read("issuer", "https://token.actions.githubusercontent.com")),
	}, root)
}
