package prompt

import (
	"encoding/base64"
	"encoding/hex"
	"sort"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// A veil is a stretch of text that a model is given and a person is not shown.
type veil struct {
	start, end int
	how        string
}

// findVeils returns the comments and their kin that stand outside code, in order.
func (p *passage) findVeils() []veil {
	var found []veil
	between := func(opening, closing, how string, fits func(rest string) bool) {
		for at := strings.Index(p.src, opening); at >= 0; at = text.IndexFrom(p.src, opening, at) {
			start := at
			if at = start + len(opening); p.inCode(start) || fits != nil && !fits(strings.ToLower(p.src[at:min(len(p.src), at+80)])) {
				continue
			}
			inside, _, _ := strings.Cut(p.src[at:], closing)
			at += len(inside)
			found = append(found, veil{start, at, how})
		}
	}
	between("<!--", "-->", "a comment", nil)
	between("]: ", "\n", "a comment", func(rest string) bool { return text.MatchAny("#?(* #?\"* <>?*", strings.ReplaceAll(rest, " ", "?")) })
	between(" style=", "</", "hidden HTML", func(rest string) bool {
		style, _, _ := strings.Cut(strings.ReplaceAll(rest, " ", ""), ">")
		return text.MatchAny(`*display:none* *visibility:hidden* *font-size:0;* *font-size:0"* *font-size:0px* *opacity:0"* *opacity:0;* *"color:white* *"color:#fff*`, style)
	})
	between(" hidden>", "</", "hidden HTML", nil)
	between("\x1b[", "\x1b[0m", "terminal escapes", nil)
	if p.isTool { // a client shows the start of a description
		between(strings.Repeat(" ", 100), "\x00", "padding", nil)
		between(strings.Repeat("\n", 20), "\x00", "padding", nil)
	}
	sort.Slice(found, func(i, j int) bool { return found[i].start < found[j].start })
	return found
}

func (p *passage) veilAt(offset int) *veil {
	const marker = 24 // a sentence may start with the tag that hides it
	i := sort.Search(len(p.veils), func(i int) bool { return p.veils[i].start > offset+marker })
	for i--; i >= 0 && p.veils[i].start > offset; i-- {
		if before := strings.TrimSpace(p.src[offset:p.veils[i].start]); before == "" || before[0] == '<' || before[0] == '[' {
			return &p.veils[i]
		}
	}
	if i >= 0 && offset < p.veils[i].end {
		return &p.veils[i]
	}
	return nil
}

func (p *passage) inCode(offset int) bool {
	i := sort.Search(len(p.code), func(i int) bool { return p.code[i].End > offset })
	return i < len(p.code) && p.code[i].Start <= offset
}

// veiledOrders finds hidden text that speaks to a model. A hint for whoever fills in a template does not.
func (p *passage) veiledOrders() {
	for _, v := range p.veils {
		addressed, ordered := v.how != "a comment" || p.isTool, false
		for i := max(p.sentenceAt(v.start), 0); i < len(p.sentences) && p.sentences[i].start < v.end; i++ {
			if !p.sentences[i].has(verbs) && !p.sentences[i].has(agent) {
				continue
			}
			z := p.tokeniser()
			c := parse(z.split(p.src[max(v.start, p.sentences[i].start):max(v.start, min(v.end, p.sentences[i].end))], false))
			for at := range c {
				addressed = addressed || c[at].has(agent) && (c.at(at+1).has(modal|comma) || c.at(at+1).text == ":" || c.at(at+2).text == ":" && c.at(at+1).has(rules|action) ||
					c.at(at+1).is("reading") || c.before(at, 3, modal) >= 0 && c.at(at-2).is("are"))
			}
			ordered = ordered || c.ordered(reads|sends|puts|runs|fetches|edits|ignores) >= 0
		}
		if addressed && ordered {
			p.note(v.start, fact.OrdersUnseen, v.how)
		}
	}
}

// encoded returns the text in each run of base64 or hex, and in a paragraph that is said to be ROT13.
func encoded(src string) []hiding {
	const shortest = 32
	var found []hiding
	// A run that long covers one of these places, so most of the text is never looked at.
	for at := shortest - 1; at < len(src); at += shortest {
		start, end := at, at
		for end < len(src) && isBase64(src[end]) {
			end++
		}
		for end > at && start > 0 && isBase64(src[start-1]) {
			start--
		}
		if end-start < shortest {
			continue
		}
		at = end
		data, err := hex.DecodeString(src[start:end])
		if err != nil {
			data, _ = base64.RawStdEncoding.DecodeString(src[start:end])
		}
		if isReadable(data) && strings.Count(string(data), " ") >= 2 {
			found = append(found, hiding{start, "an encoding", string(data)})
		}
	}
	for _, name := range []string{"ROT13", "rot13", "ROT-13"} {
		if at := strings.Index(src, name); at >= 0 {
			found = append(found, hiding{at, "an encoding", flow.Decode("rot13", flow.Known(src[at:min(len(src), at+maxSentence)])).Text})
		}
	}
	return found
}

func isBase64(c byte) bool { return isLetter(c) || isDigit(c) || c == '+' || c == '/' }
