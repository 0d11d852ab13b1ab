package jsonedit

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
		d, err := Parse([]byte(before))
		if err != nil || d.Append([]byte("77"), "k") != nil || string(d.Bytes()) != after {
			t.Errorf("%q became %q (%v), want %q", before, d.Bytes(), err, after)
			continue
		}
		d, _ = Parse([]byte(after))
		if d.Remove(strings.Index(strings.TrimPrefix(after, "\ufeff"), "77")); string(d.Bytes()) != before {
			t.Errorf("%q went back to %q, want %q", after, d.Bytes(), before)
		}
	}
}

func TestRemoveKeepsComments(t *testing.T) {
	const before = "[1, // one\n 77, 2]"
	d, _ := Parse([]byte(before))
	if d.Remove(strings.Index(before, "77")); string(d.Bytes()) != "[1, // one\n  2]" {
		t.Errorf("got %q", d.Bytes())
	}
}

func TestAppendRefusesAnotherType(t *testing.T) {
	for _, text := range []string{`{"k": 1}`, `{"k": {}}`, `[]`} {
		if d, _ := Parse([]byte(text)); d.Append([]byte("1"), "k") == nil || string(d.Bytes()) != text {
			t.Errorf("%s became %s", text, d.Bytes())
		}
	}
}

func TestEndlessNestingIsAnError(t *testing.T) {
	if _, err := Parse([]byte(strings.Repeat(`["]",`, 5_000_000))); err == nil {
		t.Error("it was parsed")
	}
}
