package workspace

import (
	"path"

	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// IsSecret reports whether files of this name usually hold credentials.
func IsSecret(name string) bool {
	const (
		secret = ".env .env.* *.env .envrc .dev.vars .dev.vars.* .netrc _netrc .npmrc .pypirc .pgpass .git-credentials " +
			".vault-token id_rsa id_dsa id_ecdsa id_ed25519 *.pem *.key *.p12 *.pfx *.jks *.keystore " +
			"*.tfstate *.tfstate.backup *.tfvars credentials credentials.json .credentials.json secrets.toml"
		sample = "*example* *sample* *template* *.dist *.defaults cacert.pem"
	)
	base := source.Fold(path.Base(name))
	return text.MatchAny(secret, base) && !text.MatchAny(sample, base)
}
