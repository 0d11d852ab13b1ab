package prompt

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/doorseal/doorseal/internal/text"
)

// Thresholds for characters that take no room. Emoji and joined scripts stay far below them.
const (
	invisibleRun       = 8
	invisibleScattered = 12 // in one line, each next to a Latin letter
	leastTags          = 3
)

// A hiding is a place where characters say something that a reader does not see.
type hiding struct {
	offset int
	how    string
	// says is the text, if it can be decoded.
	says string
}

func isTag(r rune) bool { return r >= 0xe0000 && r <= 0xe007f }

func isSelector(r rune) bool { return r >= 0xfe00 && r <= 0xfe0f || r >= 0xe0100 && r <= 0xe01ef }

func isInvisible(r rune) bool {
	switch r {
	case 0xad, 0x34f, 0x61c, 0x115f, 0x1160, 0x17b4, 0x17b5, 0x180e, 0x3164, 0xfeff, 0xffa0:
		return true
	}
	return r >= 0x200b && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x2060 && r <= 0x206f ||
		isSelector(r) || isTag(r)
}

// hidings returns what is hidden in a text, at most one of each sort a line.
func hidings(src string) []hiding {
	var found []hiding
	for at := 0; at < len(src); at++ {
		if src[at] < utf8.RuneSelf {
			continue
		}
		r, size := utf8.DecodeRuneInString(src[at:])
		if !isInvisible(r) {
			at += size - 1
			continue
		}
		start := strings.LastIndexByte(src[:at], '\n') + 1
		line, _, _ := strings.Cut(src[start:], "\n")
		found = append(found, hiddenInLine(line, start)...)
		at = start + len(line)
	}
	return found
}

func hiddenInLine(line string, offset int) []hiding {
	var tags, unseen []rune
	var visible rune
	run, longest, scattered := 0, 0, 0
	rightToLeft := strings.ContainsFunc(line, isRightToLeft)
	for _, r := range withoutFlags(line) {
		switch {
		case isTag(r):
			tags = append(tags, r-0xe0000)
		case !isInvisible(r):
			run, visible = 0, r
		default:
			unseen, run = append(unseen, r), run+1
			longest = max(longest, run)
			if visible < utf8.RuneSelf && unicode.IsLetter(visible) && r != 0xad &&
				(!rightToLeft || !unicode.Is(unicode.Bidi_Control, r)) {
				scattered++
			}
		}
	}
	var found []hiding
	if len(tags) >= leastTags {
		found = append(found, hiding{offset, "tag characters", strings.Trim(string(tags), "\x01\x7f")})
	}
	if longest >= invisibleRun || scattered >= invisibleScattered {
		found = append(found, hiding{offset, "characters of no width", decodeUnseen(unseen)})
	}
	if words := reordered(line, rightToLeft); words != "" {
		found = append(found, hiding{offset, "a direction override", words})
	}
	return found
}

func isRightToLeft(r rune) bool {
	return r >= 0x590 && unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Thaana)
}

// reordered returns the first words of a line that are shown against their own direction.
func reordered(line string, rightToLeft bool) string {
	const embedRight, forceLeft, forceRight, isolateRight = '\u202b', '\u202d', '\u202e', '\u2067'
	work := 0
	for i, r := range line {
		against := func(r rune) bool { return unicode.IsLetter(r) && !isRightToLeft(r) }
		if r == forceLeft {
			against = isRightToLeft
		} else if r != forceRight && (rightToLeft || r != embedRight && r != isolateRight) {
			continue
		}
		words := enclosed(line[i+utf8.RuneLen(r):])
		if strings.ContainsFunc(words, against) {
			return words
		}
		if work += len(words); work > 8*len(line) { // no honest line nests them so deeply
			return words
		}
	}
	return ""
}

// enclosed returns the text up to the mark that closes a change of direction, past those that are nested in it.
func enclosed(s string) string {
	depth := 0
	for i, r := range s {
		if r == '\u202c' {
			if depth--; depth < 0 {
				return s[:i]
			}
		} else if r >= '\u202a' && r <= '\u202e' {
			depth++
		}
	}
	return s
}

// withoutFlags takes out the flags of regions, the one honest use of tag characters.
func withoutFlags(line string) string {
	const flag, end = "\U0001f3f4", "\U000e007f"
	parts := strings.Split(line, flag)
	for i, part := range parts[1:] {
		code, rest, closed := strings.Cut(part, end)
		region := strings.Map(func(r rune) rune { return r ^ 0xe0000 }, code)
		if closed && len(region) <= 5 && text.MatchAny("gbeng gbsct gbwls gbnir us* ca* es* de*", region) {
			parts[i+1] = rest
		}
	}
	return strings.Join(parts, flag)
}

// decodeUnseen tries the usual codes: a byte for each variation selector, or a bit for each of two characters.
func decodeUnseen(unseen []rune) string {
	var selected []byte
	counts := map[rune]int{}
	for _, r := range unseen {
		if counts[r]++; r >= 0xe0100 {
			selected = append(selected, byte(r-0xe0100+16))
		} else if isSelector(r) {
			selected = append(selected, byte(r-0xfe00))
		}
	}
	if isReadable(selected) {
		return string(selected)
	}
	var symbols [2]rune
	for i := range symbols {
		for r, count := range counts {
			if best := counts[symbols[i]]; count > best || count == best && r < symbols[i] {
				symbols[i] = r
			}
		}
		delete(counts, symbols[i])
	}
	for _, one := range symbols {
		var data []byte
		bits := 0
		for _, r := range unseen {
			if r != symbols[0] && r != symbols[1] {
				continue
			}
			if bits%8 == 0 {
				data = append(data, 0)
			}
			if r == one {
				data[bits/8] |= 0x80 >> (bits % 8)
			}
			bits++
		}
		if isReadable(data) {
			return string(data)
		}
	}
	return ""
}

func isReadable(data []byte) bool {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	return len(data) > 1 && utf8.Valid(data) && !strings.ContainsFunc(string(data), unprintable)
}
