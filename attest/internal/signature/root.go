package signature

import (
	_ "embed"
	"fmt"
	"os"

	"github.com/sigstore/sigstore-go/pkg/root"

	"github.com/doorseal/doorseal/internal/fspath"
)

// publicRoot holds the public keys of Sigstore's public instance, as that project
// publishes them in github.com/sigstore/root-signing (targets/trusted_root.json).
// It is built in so that verifying never needs the network.
//
//go:embed public_root.json
var publicRoot []byte

// A Root holds the keys of a Sigstore instance's authorities and logs.
type Root = root.TrustedRoot

// LoadRoot reads a trusted_root.json, or with no path, the public instance's.
func LoadRoot(path string) (*Root, error) {
	if path == "" {
		return root.NewTrustedRootFromJSON(publicRoot)
	}
	data, err := os.ReadFile(path)
	var trusted *Root
	if err == nil {
		trusted, err = root.NewTrustedRootFromJSON(data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the trusted root %s: %w", path, fspath.Cause(err))
	}
	return trusted, nil
}
