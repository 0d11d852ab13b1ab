package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestDecodeTakesOnlyAKnownVersion(t *testing.T) {
	for data, want := range map[string]string{
		`{"version": 1, "name": "a"}`: "",
		`{"name": "a", "schema": 2}`:  "",
		`{"version": 3, "name": "a"}`: ErrNewer.Error(),
		`{"version": 3, "name": []}`:  ErrNewer.Error(),
		`["a"]`:                       "it has no version",
		``:                            "unexpected end of JSON input",
		`{"name": "a"}`:               "it has no version",
		`{"version": 1, "name": "a"`:  "unexpected end of JSON input",
	} {
		var file struct{ Name string }
		got := ""
		if err := Decode([]byte(data), 2, &file); err != nil {
			got = err.Error()
		}
		if got != want || (file.Name == "a") != (want == "") {
			t.Errorf("%s: got %q and %+v, want %q", data, got, file, want)
		}
	}
}

func TestReadFindsNothingBelowAFile(t *testing.T) {
	if err := Read(filepath.Join(os.Args[0], "a.json"), 1, new(any)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestAnEntryIsOnlyForItsProgramAndInputs(t *testing.T) {
	cache := Cache{t.TempDir(), "this"}
	cache.Entry("kind/a", "x", "y").Save("result")
	var got string
	if !cache.Entry("kind/a", "x", "y").Load(&got) || got != "result" {
		t.Errorf("got %q", got)
	}
	for about, entry := range map[string]Entry{
		"other inputs":    cache.Entry("kind/a", "x y"),
		"another program": Cache{cache.Dir, "that"}.Entry("kind/a", "x", "y"),
		"no cache":        Cache{}.Entry("kind/a", "x", "y"),
	} {
		if entry.Load(&got) {
			t.Errorf("%s: it is loaded", about)
		}
	}
}

func TestNoCacheIsInsideTheSuspect(t *testing.T) {
	project := t.TempDir()
	t.Setenv("XDG_STATE_HOME", filepath.Join(project, "state"))
	if OpenCache(project) != (Cache{}) || OpenCache(t.TempDir()) == (Cache{}) {
		t.Errorf("got %v, and for another folder %v", OpenCache(project), OpenCache(t.TempDir()))
	}
}
