package text

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/doorseal/doorseal/internal/testenv"
)

func FuzzText(f *testing.F) {
	f.Add("a\r\n\tb \x1b[2J ##[c] \u202e é\xff", 9)
	f.Add("\xff\xfea\x00\n\x00", -1)
	f.Fuzz(func(t *testing.T, s string, n int) {
		testenv.LimitInput(t)
		if shown := Visible(s); !utf8.ValidString(shown) || strings.Contains(shown, "##[") || strings.ContainsFunc(shown, func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Errorf("it is shown as %q", shown)
		}
		if clipped := Clip(s, n&63); len(clipped) > n&63+len("…") || strings.Contains(clipped, "\n") || utf8.ValidString(s) && !utf8.ValidString(clipped) {
			t.Errorf("it is clipped to %q", clipped)
		}
		lines, offset := NewLines(s), min(max(n, 0), len(s))
		if line := lines.At(offset); line != 1+strings.Count(s[:offset], "\n") || lines.Start(line) > offset || !strings.Contains(s, lines.Excerpt(n)) {
			t.Errorf("%d is on line %d, %q", offset, line, lines.Excerpt(n))
		}
		if got := Decode([]byte(s + "echo plain words")); !IsUTF16([]byte(s)) && !strings.HasSuffix(got, "echo plain words") {
			t.Errorf("plain text is decoded as %q", got)
		}
	})
}

// FuzzMatch holds Match to a regular expression.
func FuzzMatch(f *testing.F) {
	f.Add("a*b*ab", "abab")
	f.Fuzz(func(t *testing.T, pattern, s string) {
		testenv.LimitInput(t)
		reference, err := regexp.Compile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `$`)
		if err == nil && utf8.ValidString(s) && Match(pattern, s) != reference.MatchString(s) {
			t.Errorf("got %v", Match(pattern, s))
		}
	})
}
