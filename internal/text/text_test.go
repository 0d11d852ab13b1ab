package text

import "testing"

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"a\r\nb":             "a\nb",
		"\xef\xbb\xbf{}":     "{}",
		"\xff\xfe{\x00}\x00": "{}",
		"\xfe\xff\x00{\x00}": "{}",
		"{\x00}\x00":         "{\x00}\x00",
		"caf\xe9":            "caf\xe9",
	} {
		if got := Decode([]byte(saved)); got != want {
			t.Errorf("%q gave %q", saved, got)
		}
	}
}

func TestOnlyAMarkMakesTextOfNULs(t *testing.T) {
	const font, marked = "\x00\x01\x00\x00\x00\x04 .", "\xfe\xff\x00a"
	if !Binary([]byte(font)) || Binary([]byte(marked)) {
		t.Error("a font is no text, and UTF-16 is")
	}
}

func TestVisibleDisarmsTerminalsAndKeepsScripts(t *testing.T) {
	if got := Visible("\x1b[2Ja\u202eb\U000e0041\n日本語"); got != `\u{1b}[2Ja\u{202e}b\u{e0041}\n日本語` {
		t.Errorf("got %s", got)
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, s string
		want       bool
	}{{"a*c", "abc", true}, {"a*a", "a", false}, {"*b*", "abc", true}, {"*", "", true}, {"a*b*c", "acb", false}, {"a", "ab", false}} {
		if Match(c.pattern, c.s) != c.want {
			t.Errorf("Match(%q, %q) is not %v", c.pattern, c.s, c.want)
		}
	}
}
