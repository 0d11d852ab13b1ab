package trust

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// FuzzFile holds that a file which is read loses no signer or revocation when it is rewritten, as [edit] does.
func FuzzFile(f *testing.F) {
	f.Add([]byte("version: 1\nsigners:\n- key: sha256:" + strings.Repeat("a", 64) + "\nfail-on: low\npolicy: [a]\n" +
		"revoked:\n- &a {project: b, before: 2030-01-02T03:04:05Z}\n- *a\n- seal: c\nexceptions:\n- {rule: d, reason: e, expires: 2030-01-02}\n"))
	path := filepath.Join(f.TempDir(), fileName)
	f.Fuzz(func(t *testing.T, data []byte) {
		read := func(data []byte) (*File, error) {
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			return readFile(path)
		}
		first, err := read(data)
		if err != nil {
			return
		}
		text, err := yaml.Marshal(first)
		if err != nil {
			t.Fatal(err)
		}
		if second, err := read(text); err != nil || len(second.Signers) != len(first.Signers) || len(second.Revoked) != len(first.Revoked) {
			t.Errorf("got %+v, %v from\n%s", second, err, text)
		}
	})
}
