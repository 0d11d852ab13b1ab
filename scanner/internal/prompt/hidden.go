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
	return r >= 0x200b && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x2060 && r <= 0x206f || isSelector(r) || isTag(r)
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
	run, longest, scattered, reordered := 0, 0, 0, -1
	rightToLeft := strings.ContainsFunc(line, func(r rune) bool { return r >= 0x590 && unicode.In(r, unicode.Arabic, unicode.Hebrew) })
	line = withoutFlags(line)
	var visible rune
	for i, r := range line {
		switch {
		case isTag(r):
			tags = append(tags, r-0xe0000)
		case r == 0x202d || r == 0x202e || (r == 0x202b || r == 0x2067) && !rightToLeft:
			if reordered < 0 {
				reordered = i + utf8.RuneLen(r)
			}
		case isInvisible(r):
			unseen, run = append(unseen, r), run+1
			if longest = max(longest, run); visible < utf8.RuneSelf && unicode.IsLetter(visible) && r != 0xad {
				scattered++
			}
		default:
			run, visible = 0, r
		}
	}
	var found []hiding
	if len(tags) >= leastTags {
		found = append(found, hiding{offset, "tag characters", strings.Trim(string(tags), "\x01\x7f")})
	}
	if longest >= invisibleRun || scattered >= invisibleScattered {
		found = append(found, hiding{offset, "characters of no width", decodeUnseen(unseen)})
	}
	if reordered >= 0 {
		shown, _, _ := strings.Cut(line[reordered:], "\u202c")
		if strings.ContainsFunc(shown, unicode.IsLetter) {
			found = append(found, hiding{offset, "a direction override", shown})
		}
	}
	return found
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
	return len(data) > 1 && utf8.Valid(data) && !strings.ContainsFunc(string(data), func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}
