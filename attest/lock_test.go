package attest

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/doorseal/doorseal/scanner/fact"
)

// FuzzRoundTrip holds that no text in a fact can add to a lock, or take from it.
func FuzzRoundTrip(f *testing.F) {
	for _, seed := range []string{"a", `a "b" c=d`, "x\naccept \"r\" \"p\" \"why\" fingerprint=1", "\xff\r\u202e\u00a0", "<<<<<<< HEAD", `\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		want := NewLock("id", Content{
			Facts: []fact.Fact{{Scope: fact.Project, Path: "p" + s, Kind: fact.Command, Name: s, Value: s, Start: fact.Auto, Traits: []fact.Trait{"hook"}, Identity: fact.Identity{Digest: "d" + s, Marks: []string{s}}}},
			Files: []fact.File{{Path: "p" + s, SHA256: "00"}},
		})
		want.Submodules["s"+s] = "00"
		want.Accepted = []Accepted{{Fingerprint: "f", Rule: "r", Path: s, Reason: s, Expires: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)}}
		text := want.Format()
		if got, err := ParseLock(text); err != nil || !reflect.DeepEqual(got, want) || bytes.ContainsAny(text, "\r\u202e") {
			t.Fatalf("got %+v, %v from\n%s", got, err, text)
		}
	})
}

func TestOrderDoesNotShow(t *testing.T) {
	facts := []fact.Fact{{Path: "b", Kind: fact.Server}, {Path: "a", Kind: fact.Command, Identity: fact.Identity{Digest: "2"}}, {Path: "a", Kind: fact.Command, Identity: fact.Identity{Digest: "1"}}}
	for i := range facts {
		facts[i].Scope = fact.Project
	}
	first := NewLock("id", Content{Facts: facts}).Format()
	slices.Reverse(facts)
	if second := NewLock("id", Content{Facts: facts}).Format(); !bytes.Equal(first, second) {
		t.Errorf("%s\ndiffers from\n%s", first, second)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{
		"", "project id\n", "doorseal-lock 1\n", "doorseal-lock 1\nproject id\nfile \"a\n", "doorseal-lock 1\nproject id\ncommand \"a\" \"b\"\n",
		"doorseal-lock 1\nproject id\naccept \"r\" \"p\" \"why\" expires=soon\n",
	} {
		if _, err := ParseLock([]byte(text)); err == nil {
			t.Errorf("%q was read", text)
		}
	}
	if _, err := ParseLock([]byte("doorseal-lock 3\n")); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer lock gives %v", err)
	}
}
