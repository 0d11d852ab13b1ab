package attest_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"testing/fstest"
	"time"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/scanner/source"
)

func Example() {
	ctx := context.Background()
	project := fstest.MapFS{".mcp.json": {Data: []byte(`{"mcpServers": {"docs": {"command": "docs-server"}}}`)}}

	// A maintainer seals the project.
	_, key, err := ed25519.GenerateKey(nil)
	check(err)
	signer, err := attest.NewSigner(key)
	check(err)
	content, err := attest.Scan(source.FromFS(project), nil) // or source.Open, for a folder
	check(err)
	made, err := attest.Sign(ctx, attest.NewLock("", content), signer, time.Now())
	check(err)
	project[attest.LockName] = &fstest.MapFile{Data: []byte(made.Files.Lock)}
	project[attest.SignatureName] = &fstest.MapFile{Data: []byte(made.Files.Signature)}

	// Something changes it.
	project[".mcp.json"].Data = []byte(`{"mcpServers": {"docs": {"command": "other-server"}}}`)

	// Anyone who knows the maintainer's fingerprint can tell.
	seal, err := attest.Verify(project, attest.Policy{Signers: []attest.TrustedSigner{{Key: signer.Fingerprint()}}})
	check(err)
	content, err = attest.Scan(source.FromFS(project), seal.Lock)
	check(err)
	for _, drift := range attest.Diff(seal.Lock, content) {
		fmt.Println(drift.Value)
	}
	// Output:
	// MCP server docs changed from `docs-server` to `other-server`
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
