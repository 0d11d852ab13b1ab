package signature

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/sigstore/sigstore/pkg/oauth"
	"github.com/sigstore/sigstore/pkg/oauthflow"

	"github.com/doorseal/doorseal/internal/hint"
)

// audience is what Fulcio expects a token to be for.
const audience = "sigstore"

// token proves who signs: as given, as the CI offers it, or after a login.
func (k *Keyless) token(ctx context.Context) (string, error) {
	switch given := cmp.Or(k.options.Token, os.Getenv("SIGSTORE_ID_TOKEN")); {
	case given != "":
		if data, err := os.ReadFile(given); err == nil {
			given = string(data)
		}
		if given = strings.TrimSpace(given); strings.Count(given, ".") != 2 {
			return "", errors.New("the identity token is neither a JWT nor a file that holds one")
		}
		return given, nil
	case os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL") != "":
		token, err := githubToken(ctx)
		if err != nil {
			return "", fmt.Errorf("cannot get the job's identity token: %w", err)
		}
		return token, nil
	case !k.options.Interactive || k.issuer == "":
		return "", hint.With(errors.New("there is no identity to sign with, and no way to log in"),
			`on GitHub Actions, give the job "id-token: write"`, `elsewhere, put an OIDC token for the audience "sigstore" in SIGSTORE_ID_TOKEN`)
	}
	browser := &oauthflow.InteractiveIDTokenGetter{HTMLPage: oauth.InteractiveSuccessHTML, Input: os.Stdin, Output: k.options.Prompts}
	token, err := oauthflow.OIDConnect(k.issuer, audience, "", "", browser)
	if err != nil {
		return "", fmt.Errorf("cannot log in: %w", err)
	}
	return token.RawString, nil
}

func githubToken(ctx context.Context) (string, error) {
	endpoint, err := url.Parse(os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL"))
	if err != nil {
		return "", err
	}
	query := endpoint.Query()
	query.Set("audience", audience)
	endpoint.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
	response, err := (&http.Client{Timeout: 30 * time.Second}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var answer struct{ Value string }
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer) != nil || answer.Value == "" {
		return "", fmt.Errorf("the answer, %s, holds none", response.Status)
	}
	return answer.Value, nil
}
