package docedit

import (
	"strings"
	"testing"
)

func TestRemoveUndoesAppend(t *testing.T) {
	for before, after := range map[string]string{
		"{}\n":                              "{\n  \"k\": [\n    77\n  ]\n}\n",
		`{"k":[1]}`:                         `{"k":[1,77]}`,
		"\ufeff{\r\n\t\"a\": 1\r\n}":        "\ufeff{\r\n\t\"a\": 1,\r\n\t\"k\": [\r\n\t\t77\r\n\t]\r\n}",
		"{\"k\": [\n  1 // one\n]}":         "{\"k\": [\n  1, // one\n  77\n]}",
		"{\"k\": [\n  1, /* , */\n]}":       "{\"k\": [\n  1, /* , */\n  77,\n]}",
		"{\"k\": [\n  // none yet\n]}":      "{\"k\": [\n  // none yet\n  77\n]}",
		`{"k":[1],"k":[2]}`:                 `{"k":[1],"k":[2,77]}`,
		"// top\n{\"k\":[1 /* x */ ]} // z": "// top\n{\"k\":[1,77 /* x */ ]} // z",
	} {
		d, _ := Parse(JSON, []byte(before))
		d, err := d.Append("77", "k")
		if err != nil || string(d.Data) != after {
			t.Fatalf("%q became %+v (%v), want %q", before, d, err, after)
		}
		if got := d.Cut(strings.Index(d.text, "77")); string(got) != before {
			t.Errorf("%q went back to %q, want %q", after, got, before)
		}
	}
}

func TestRemoveKeepsComments(t *testing.T) {
	const before = "[1, // one\n 77, 2]"
	d, _ := Parse(JSON, []byte(before))
	if got := d.Cut(strings.Index(before, "77")); string(got) != "[1, // one\n 2]" {
		t.Errorf("got %q", got)
	}
}

func TestAppendRefusesAnotherType(t *testing.T) {
	for _, text := range []string{`{"k": 1}`, `{"k": {}}`, `[]`} {
		d, _ := Parse(JSON, []byte(text))
		if after, err := d.Append("1", "k"); err == nil {
			t.Errorf("%s became %s", text, after.Data)
		}
	}
}

func TestEndlessNestingIsAnError(t *testing.T) {
	if _, err := Parse(JSON, []byte(strings.Repeat(`["]",`, 5_000_000))); err == nil {
		t.Error("it was parsed")
	}
}
