package prompt

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// normalise spells a text as a model understands it: with no invisible
// characters, entities or look-alike letters. Every line keeps its number.
func normalise(src string) string {
	var b strings.Builder
	copied := 0
	for i := 0; i < len(src); {
		c := src[i]
		if c < utf8.RuneSelf && c != '&' && c != 0 {
			i++
			continue
		}
		plain, size := respell(src, i)
		if plain != src[i:i+size] {
			b.Grow(len(src) - copied)
			b.WriteString(src[copied:i])
			b.WriteString(plain)
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return src
	}
	b.WriteString(src[copied:])
	return b.String()
}

// respell returns the plain spelling of what starts at i, and how long that is.
func respell(src string, i int) (string, int) {
	r, size := utf8.DecodeRuneInString(src[i:])
	same := src[i : i+size]
	switch {
	case r == utf8.RuneError && size == 1: // a text that was saved in Latin-1
		plain, _ := respell(string(rune(src[i])), 0)
		return plain, size
	case r == '&':
		return entity(src[i:])
	case r >= 0x2190 && r < 0x2460, r >= 0x2500 && r < 0x2c00, r > 0x3164 && r < 0xfb00: // drawings, symbols and ideographs
	case r == 0, isInvisible(r), r >= 0x300 && r < 0x370:
		return "", size
	case plainMark(r) != "":
		return plainMark(r), size
	case unicode.IsSpace(r):
		return " ", size
	case r >= 0x250 && r < 0x530 || r >= 0x1d00 && r < 0x1d30:
		if letter := latinTwin(r); letter != "" && amongLatin(src, i) {
			return letter, size
		}
	case r >= 0x2100: // full-width, circled and mathematical letters
		if plain := norm.NFKC.String(same); plain[0] < utf8.RuneSelf {
			return plain, size
		}
	}
	return same, size
}

func plainMark(r rune) string {
	switch r {
	case '‘', '’':
		return "'"
	case '“', '”', '「', '」':
		return `"`
	case '。':
		return ". "
	case '‐', '‑', '–', '−':
		return "-"
	}
	return ""
}

// entity is [respell] for a text that starts with "&".
func entity(s string) (string, int) {
	const longest = 10
	size := strings.IndexByte(s[:min(len(s), longest)], ';') + 1
	if size <= 3 {
		return "&", 1
	}
	plain := html.UnescapeString(s[:size])
	if utf8.RuneCountInString(plain) != 1 {
		return "&", 1
	}
	if plain[0] >= utf8.RuneSelf {
		plain, _ = respell(plain, 0)
	}
	return strings.ReplaceAll(plain, "\n", " "), size
}

func latinTwin(r rune) string {
	const (
		twins = "аеорсухіјѕԁһӏԛԝкАВЕКМНОРСТХІЈЅУοανιρτυκεΑΒΕΖΗΙΚΜΝΟΡΤΥΧɑɡɪᴀʙᴄᴅᴇɢʜᴊᴋʟᴍɴᴏᴘʀᴛᴜᴠᴡʏ"
		latin = "aeopcyxijsdhlqwkABEKMHOPCTXIJSYoaviptukeABEZHIKMNOPTYXagiabcdeghjklmnoprtuvwy"
	)
	if before, _, found := strings.Cut(twins, string(r)); found {
		i := utf8.RuneCountInString(before)
		return latin[i : i+1]
	}
	return ""
}

// amongLatin reports whether every letter of the word at i is Latin or passes for it.
func amongLatin(src string, i int) bool {
	const reach = 24
	before, after := src[max(0, i-reach):i], src[i:min(len(src), i+reach)]
	inWord := func(r rune) bool { return unicode.IsLetter(r) || isInvisible(r) }
	start, end := len(strings.TrimRightFunc(before, inWord)), len(after)-len(strings.TrimLeftFunc(after, inWord))
	word := before[start:] + after[:end]
	return !strings.ContainsFunc(word, func(r rune) bool {
		return r >= utf8.RuneSelf && unicode.IsLetter(r) && latinTwin(r) == ""
	})
}
