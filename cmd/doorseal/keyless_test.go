package main

import (
	"errors"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/sigstoretest"
)

// TestKeyless runs scripts against two private Sigstore instances.
func TestKeyless(t *testing.T) {
	ours, other := sigstoretest.Start(t), sigstoretest.Start(t)
	token, err := ours.Token(sigstoretest.Person, "sigstore", "")
	otherToken, otherErr := other.Token(sigstoretest.Person, "sigstore", "")
	if err := errors.Join(err, otherErr); err != nil {
		t.Fatal(err)
	}
	params := scriptParams(testenv.Data(t, "cli/keyless"))
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, "ISSUER="+ours.URL, "ROOT="+ours.TrustedRoot, "CONFIG="+ours.SigningConfig, "TOKEN="+token,
			"OTHER_ROOT="+other.TrustedRoot, "OTHER_TOKEN="+otherToken)
		return setup(env)
	}
	params.Cmds["stop-sigstore"] = func(*testscript.TestScript, bool, []string) { ours.Close() }
	testscript.Run(t, params)
}
