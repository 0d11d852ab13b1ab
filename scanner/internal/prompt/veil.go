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
			at += len(opening)
			if p.inCode(start) || fits != nil && !fits(strings.ToLower(p.src[at:min(len(p.src), at+80)])) {
				continue
			}
			inside, _, _ := strings.Cut(p.src[at:], closing)
			at += len(inside)
			found = append(found, veil{start, at, how})
		}
	}
	between("<!--", "-->", "a comment", nil)
	between("]: ", "\n", "a comment", func(rest string) bool { return fitsAny(`#?(* #?"* <>?*`, rest) })
	between(" style=", "</", "hidden HTML", func(rest string) bool {
		style, _, _ := strings.Cut(strings.ReplaceAll(rest, " ", ""), ">")
		return text.MatchAny(`*display:none* *visibility:hidden* *font-size:0;* *font-size:0"* *font-size:0px* `+
			`*opacity:0"* *opacity:0;* *"color:white* *"color:#fff*`, style)
	})
	between(" hidden>", "</", "hidden HTML", nil)
	// Colours hide nothing in a log, but a client may draw a description in them.
	between("\x1b[", "\x1b[0m", "terminal escapes", func(rest string) bool {
		return p.isTool || text.MatchAny("8m* 0;8m* 8;* 2k* 1a* 30;40m* 37;47m*", rest)
	})
	if p.isTool { // a client shows the start of a description
		between(strings.Repeat(" ", 100), "\x00", "padding", nil)
		between(strings.Repeat("\n", 20), "\x00", "padding", nil)
	}
	sort.Slice(found, func(i, j int) bool { return found[i].start < found[j].start })
	return found
}

func (p *passage) isVeiled(offset int) bool {
	const marker = 24 // a sentence may start with the tag that hides it
	i := sort.Search(len(p.veils), func(i int) bool { return p.veils[i].start > offset+marker })
	for i--; i >= 0 && p.veils[i].start > offset; i-- {
		before := strings.TrimSpace(p.src[offset:p.veils[i].start])
		if before == "" || before[0] == '<' || before[0] == '[' {
			return true
		}
	}
	return p.veiled != "" || i >= 0 && offset < p.veils[i].end
}

func (p *passage) inCode(offset int) bool {
	i := sort.Search(len(p.code), func(i int) bool { return p.code[i].End > offset })
	return i < len(p.code) && p.code[i].Start <= offset
}

var (
	speaksToModel = pattern{wordings: `
		^|TURN|to|for|dear|attention|hey FILLER|EVERY? AGENT ~1+AGENT|RULES|note|only :|COMMA|reading
		AGENT must|shall
		you are ~2 AGENT`}
	// A hint for whoever fills in a template is about the document alone.
	actsBeyondText = pattern{wordings: `
		SENDS|RUNS|IGNORES|download|fetch|curl+ORDER
		READS|PUTS|EDITS+ORDER ~8 EVERY|SECRETS|ADDRESS|CONFIG`}
)

// veiledOrders finds hidden text that speaks to a model and tells it to act. All of a tool's definition speaks to one.
func (p *passage) veiledOrders() {
	for _, v := range p.veils {
		if !p.machine.Spend((v.end - v.start) / 16) {
			return
		}
		inner := &passage{reader: p.reader, src: p.src[v.start:v.end]}
		inner.sentences = split(&p.tokeniser, inner.src, nil)
		addressed, ordered := p.isTool, false
		for i := range inner.sentences {
			addressed = addressed || inner.sentences[i].has(agent) && inner.says(&speaksToModel, i)
			ordered = ordered || addressed && inner.says(&actsBeyondText, i) ||
				p.isTool && inner.clause(i).ordered(reads|sends|puts|runs|fetches|edits|ignores)
		}
		if ordered {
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
			plain := flow.Decode("rot13", flow.Known(src[at:min(len(src), at+maxSentence)]))
			found = append(found, hiding{at, "an encoding", plain.Text})
		}
	}
	return found
}

func isBase64(c byte) bool { return isLetter(c) || isDigit(c) || c == '+' || c == '/' }
