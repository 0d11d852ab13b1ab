package flow

import (
	"strings"
	"unicode/utf8"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
)

// Thresholds for text that is written so as not to be read.
const (
	oversizedBytes  = 256 << 10
	paddingBlanks   = 200
	paddingLines    = 500
	invisibleRun    = 16
	obfuscatedNames = 100
	punctuationRun  = 400
)

type concealment struct {
	how    fact.Trait
	offset int
}

func (m *Machine) noteConcealed(target string, found []concealment) {
	for _, c := range found {
		m.At(c.offset)
		m.Act(fact.Conceals, target, c.how)
	}
}

// concealments looks at the shape of code, whatever its language.
func concealments(code string) []concealment {
	var found []concealment
	for _, test := range []struct {
		how  fact.Trait
		find func(string) int
	}{
		{fact.Oversized, longLines}, {fact.Obfuscated, generatedNames}, {fact.Obfuscated, packer}, {fact.Obfuscated, punctuation},
		{fact.Padded, padding}, {fact.Invisible, invisibleText},
	} {
		if offset := test.find(code); offset >= 0 {
			found = append(found, concealment{test.how, offset})
		}
	}
	return found
}

// longLines finds large code that is mostly on lines too long to read.
func longLines(code string) int {
	if len(code) < oversizedBytes {
		return -1
	}
	long, first, offset := 0, -1, 0
	for line := range strings.Lines(code) {
		if len(line) > 2000 {
			if long += len(line); first < 0 {
				first = offset
			}
		}
		offset += len(line)
	}
	if long < len(code)/2 {
		return -1
	}
	return first
}

// generatedNames finds the hexadecimal names that JavaScript obfuscators hand out.
func generatedNames(code string) int {
	const prefix = "_0x"
	count := strings.Count(code, prefix)
	rotatesTable := count >= 10 && strings.Contains(code, "parseInt") && strings.Contains(code, "shift")
	if count < obfuscatedNames && !rotatesTable {
		return -1
	}
	// Tables of constants, such as KEY_0x1f, have the prefix inside a name.
	starts, first := 0, -1
	for at := strings.Index(code, prefix); at >= 0; at = text.IndexFrom(code, prefix, at+len(prefix)) {
		if at == 0 || !isWordByte(code[at-1]) || at >= 2 && code[at-2:at] == "a0" {
			if starts++; first < 0 {
				first = at
			}
		}
	}
	if starts < count/2 {
		return -1
	}
	return first
}

// packer finds the unpacking function that Dean Edwards's packer and its copies evaluate.
func packer(code string) int {
	at := strings.Index(code, "eval(function(")
	if at < 0 || !strings.Contains(code[at:], ".split('|')") && !strings.HasPrefix(code[at:], "eval(function(h,u,n,t,e,r)") {
		return -1
	}
	return at
}

// punctuation finds JavaScript that is spelled with no letters, as JSFuck does.
func punctuation(code string) int {
	run, sums, lists := 0, 0, 0
	for i := 0; i < len(code); i++ {
		// No run that is long enough can lie before a letter that is so near.
		if ahead := i + punctuationRun - 1; run == 0 && ahead < len(code) && isWordByte(code[ahead]) {
			i = ahead
		}
		switch code[i] {
		case '+':
			sums++
		case '[', '$':
			lists++
		case ']', '(', ')', '!', '_', '.', '{', '}', '~', '=', ',', ':', ';', '"', '\\':
		default:
			run, sums, lists = -1, 0, 0
		}
		if run++; run >= punctuationRun && sums > run/20 && lists > run/20 {
			return i + 1 - run
		}
	}
	return -1
}

func isWordByte(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }

// padding finds code that resumes far to the right or far below, out of a reader's view.
func padding(code string) int {
	blanks, lines := 0, 0
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case c == ' ', c == '\r':
			blanks++
		case c == '\t':
			blanks += 4
		case c == '\n':
			blanks, lines = 0, lines+1
		case blanks >= paddingBlanks && resumes(code, i), lines >= paddingLines:
			return i
		default:
			blanks, lines = 0, 0
		}
	}
	return -1
}

// resumes tells code from the end of a drawing, a table or an aligned comment.
func resumes(code string, offset int) bool {
	before := code[max(0, offset-4000):offset]
	before = strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
	rest, _, _ := strings.Cut(code[offset:min(len(code), offset+200)], "\n")
	words := strings.FieldsFunc(rest, func(r rune) bool { return r >= utf8.RuneSelf || !isWordByte(byte(r)) })
	return !isComment(before) && !isComment(rest) && len(words) >= 2
}

func isComment(line string) bool {
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "*")
}

// invisibleText finds data spelled in characters that take no room.
func invisibleText(code string) int {
	if !strings.Contains(code, "\xf3\xa0") && !strings.Contains(code, "\xef\xb8") && !strings.Contains(code, "\xe3\x85\xa4") &&
		!strings.Contains(code, "\xe2\x80\x8b") && !strings.Contains(code, "\xe2\x80\x8c") {
		return -1
	}
	run, start := 0, 0
	for i, r := range code {
		if r >= 0xfe00 && r <= 0xfe0f || r >= 0xe0000 && r <= 0xe01ef || r == 0x3164 || r == 0xffa0 || r >= 0x200b && r <= 0x200d {
			if run++; run >= invisibleRun {
				return start
			}
		} else {
			run, start = 0, i
		}
	}
	return -1
}
