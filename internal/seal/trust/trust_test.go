package trust

import (
	"slices"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/testenv"
)

func TestWhoMaySeal(t *testing.T) {
	named := func(letter string) []attest.TrustedSigner {
		return []attest.TrustedSigner{{Key: "sha256:" + strings.Repeat(letter, 64)}}
	}
	for name, c := range map[string]struct {
		fixed       bool
		given, also []attest.TrustedSigner
		// want lists the allowed of the system's key a, the user's b, and c and d.
		want string
	}{
		"the files":                    {false, nil, nil, "ab"},
		"flags take their place":       {false, named("c"), nil, "c"},
		"a review adds its own signer": {false, nil, named("d"), "abd"},
		"the system fixes them":        {true, nil, named("d"), "a"},
		"flags cannot widen that":      {true, named("c"), nil, ""},
	} {
		system := &File{Signers: named("a"), OnlyTheseSigners: c.fixed}
		policy, got := Policy{System: system, User: &File{Signers: named("b")}, Given: c.given, Also: c.also}, ""
		for _, letter := range []string{"a", "b", "c", "d"} {
			if len(policy.Allowing(&attest.Claim{Signer: attest.Identity{Key: named(letter)[0].Key}})) > 0 {
				got += letter
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAddJoinsProjectsAndRemoveEndsTrust(t *testing.T) {
	testenv.Home(t)
	signers := func() []attest.TrustedSigner {
		policy, err := Load()
		if err != nil {
			t.Fatal(err)
		}
		return policy.User.Signers
	}
	key := "sha256:" + strings.Repeat("a", 64)
	for _, s := range []attest.TrustedSigner{{Key: key, Name: "ana", Projects: []string{"2"}}, {Key: key, Projects: []string{"1"}}} {
		if err := Add(s); err != nil {
			t.Fatal(err)
		}
	}
	if got := signers(); len(got) != 1 || !slices.Equal(got[0].Projects, []string{"1", "2"}) {
		t.Errorf("got %#v", got)
	}
	if _, err := Remove(""); err == nil {
		t.Error("an empty name fits a signer")
	}
	if _, err := Remove("ana"); err != nil || len(signers()) > 0 {
		t.Errorf("got %v, and %v are left", err, signers())
	}
}
