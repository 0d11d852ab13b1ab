package doc

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv"
)

type parser func(string) ([]Reading, error)

func spell(readings []Reading) []string {
	var all []string
	for _, reading := range readings {
		all = append(all, reading.Root.Canonical(nil))
	}
	return all
}

func TestReadings(t *testing.T) {
	for _, c := range []struct {
		name  string
		parse parser
		src   string
		want  []string
	}{
		{"empty JSON", JSON, " // nothing\n", nil},
		{"comments and trailing commas", JSON, `{/* a */ "a": [1, "//",], "b": null,}`, []string{`{"a":[1,"//"],"b":null}`}},
		{"escaped key", JSON, `{"h\u006foks": true}`, []string{`{"hooks":true}`}},
		{"no-break space", JSON, "{\"a\":\u00a01}", []string{`{"a":1}`}},
		{"key twice", JSON, `{"a": 1, "a": 2}`, []string{`{"a":2}`, `{"a":1}`}},
		{"key in two cases", JSON, `{"a": 1, "A": 2}`, []string{`{"A":2,"a":1}`, `{"A":2}`}},
		{"break in a comment", JSON, "{// \u2028\"a\": 1\n}", []string{`{}`, `{"a":1}`}},
		{"JSON5", JSON5, `{a: 'it\'s', $b: [0x1f, "\x41\ud83d\ude00",], /* c */}`, []string{`{"$b":[0x1f,"A😀"],"a":"it's"}`}},
		{"TOML dotted keys", TOML, `a.b.c = "d"`, []string{`{"a":{"b":{"c":"d"}}}`}},
		{"TOML inline table", TOML, `a = { b = { c = 'd' } }`, []string{`{"a":{"b":{"c":"d"}}}`}},
		{"TOML arrays of tables", TOML, "[[a]]\n[[a.b]]\nc = 1\n[[a]]\n", []string{`{"a":[{"b":[{"c":1}]},{}]}`}},
		{"YAML merge", YAML, "a: &a {b: 1, c: 1}\nd: {<<: *a, c: 2}", []string{`{"a":{"b":1,"c":1},"d":{"b":1,"c":2}}`}},
		{"YAML binary", YAML, "a: !!binary aGk=", []string{`{"a":"hi"}`}},
		{"YAML documents", YAML, "a: 1\n---\nb: 2", []string{`{"a":1}`, `{"b":2}`}},
	} {
		readings, err := c.parse(c.src)
		if got := spell(readings); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", c.name, got, err, c.want)
		}
	}
}

func TestSyntaxErrorsNameTheLine(t *testing.T) {
	for src, parse := range map[string]parser{
		"{\n\"a\": 1 \"b\": 2}": JSON, "{}\n/* open": JSON, "{\na: 'open}": JSON5, "a = 1\nb = = 2": TOML, "a: 1\nb: c: d": YAML,
	} {
		_, err := parse(src)
		if syntax := (*SyntaxError)(nil); !errors.As(err, &syntax) || syntax.Line != 2 {
			t.Errorf("%q: got %#v, want an error on line 2", src, err)
		}
	}
}

func TestBrokenJSONIsStillRead(t *testing.T) {
	for _, src := range []string{`{"a": 1 "b": ["c"]}`, `{"a": 1,, "b": ["c"`, `{"a": 1, stray, "b": ["c"]} }`} {
		readings, err := JSON(src)
		if got := spell(readings); err == nil || !slices.Equal(got, []string{`{"a":1,"b":["c"]}`}) {
			t.Errorf("%s: got %v, %v", src, got, err)
		}
	}
}

func TestLimits(t *testing.T) {
	deep := strings.Repeat("[", 5_000_000)
	bomb := "a: &a [x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c <= 'k'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 8) + "]\n"
	}
	for name, c := range map[string]struct {
		parse parser
		src   string
	}{
		"JSON": {JSON, deep}, "JSON5": {JSON5, deep}, "YAML aliases": {YAML, bomb},
		"YAML":      {YAML, deep[:300] + strings.Repeat("]", 300)},
		"TOML":      {TOML, "a = " + deep[:300] + strings.Repeat("]", 300)},
		"TOML keys": {TOML, strings.Repeat("a.", 300) + "a = 1"},
	} {
		if _, err := c.parse(c.src); !errors.Is(err, ErrLimit) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for name, parse := range map[string]parser{"a = ": TOML, "a: ": YAML} {
		if _, err := parse(name + deep[:20_000]); !errors.Is(err, ErrLimit) {
			t.Errorf("%q and endless brackets gave %v", name, err)
		}
	}
}

func TestDotenv(t *testing.T) {
	src := "# A=comment\nexport A = one # note\nB=\"two\\n\\\"2\\\"\"\rC: 'three\nlines'\nA=#\nnot a variable\n"
	var got []string
	for _, n := range Dotenv(src).Members() {
		got = append(got, n.Key+"="+n.Value)
	}
	if want := []string{"A=one", "B=two\n\"2\"", "C=three\nlines", "A="}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNodesKnowTheirPlace(t *testing.T) {
	for src, parse := range map[string]parser{`{"a": [{"Key": 1}]}`: JSON, `{a: [{Key: 1}]}`: JSON5, "[[a]]\nKey = 1": TOML, "a:\n- Key: 1": YAML} {
		readings, err := parse(src)
		if err != nil {
			t.Fatal(err)
		}
		n := readings[0].Root.Get("a").Items()[0].Get("key")
		if n.Path() != "a.Key" || !n.True() || !strings.HasPrefix(strings.TrimPrefix(src[n.Offset:], `"`), "Key") {
			t.Errorf("%q: got %s at %d", src, n.Path(), n.Offset)
		}
	}
}

// FuzzJSON5 holds the lenient parser to the strict one, wherever that accepts the text.
func FuzzJSON5(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, null, true, "\u00e9\n\/"], /* b */ "a": {}}`)
	f.Add(`{"a": 'b`)
	f.Fuzz(func(t *testing.T, src string) {
		testenv.LimitInput(t)
		lenient, _ := JSON5(src)
		strict, err := strictJSON(src)
		plain := !strings.ContainsFunc(src, func(r rune) bool { return r > '~' || r == '\r' })
		if err == nil && plain && !slices.Equal(spell(lenient), spell(strict)) {
			t.Errorf("got %v, want %v", spell(lenient), spell(strict))
		}
	})
}
