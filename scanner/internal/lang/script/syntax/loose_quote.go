package syntax

import "strings"

// quotedLiteral parses a string in any of its spellings, or returns nil.
func (p *looseParser) quotedLiteral() *Node {
	following := p.at(p.to)
	switch {
	case p.kind == quote:
		return p.delimited(p.from, map[string]string{"'": "q", `"`: "qq", "`": "qx"}[p.text])
	case p.is("<<"), p.is("<<<"):
		return p.heredoc()
	case p.language == perl && p.isAny("q", "qq", "qw", "qx", "qr", "m") && isDelimiter(following):
		return p.delimited(p.to, p.text)
	case p.language == perl && p.isAny("s", "tr", "y") && isDelimiter(following):
		p.delimited(p.to, "q")
		if strings.IndexByte("([{<", following) >= 0 {
			return p.delimited(p.from, "m")
		}
		return p.delimited(strings.LastIndexByte(p.src[:p.from], following), "m")
	case p.language == ruby && p.is("%") && isDelimiter(following):
		return p.delimited(p.to, "qq")
	case p.language == ruby && p.is("%") && isLetter(following) && isDelimiter(p.at(p.to+1)):
		return p.delimited(p.to+1, map[byte]string{'q': "q", 'w': "qw", 'W': "qw", 'i': "qw", 'x': "qx", 'r': "m"}[following])
	}
	return nil
}

func isDelimiter(c byte) bool { return strings.IndexByte(`([{</|!#'"`, c) >= 0 }

// delimited parses a literal from its delimiter at i. How is Perl's name for its sort.
func (p *looseParser) delimited(i int, how string) *Node {
	if i < 0 || i >= len(p.src) {
		return p.unexpected()
	}
	q := quoting{closer: p.src[i : i+1], embedded: p.interpolation}
	if pair := strings.Index("([{<", q.closer); pair >= 0 {
		q.opener, q.closer = q.closer, ")]}>"[pair:pair+1]
	}
	if how == "q" || how == "qw" || how == "m" || how == "qr" {
		q.lenient, q.embedded = true, nil
	}
	n := p.literal(i+1, q)
	switch how {
	case "qx":
		return p.node(Call, int(n.Offset), "", p.named("`"), n)
	case "qw":
		return p.call(p.wrap(Member, "split", n))
	case "m", "qr":
		if p.kind == word && !p.spaced {
			p.next()
		}
	}
	return n
}

func (p *looseParser) interpolation(i int) (*Node, int) {
	rest := p.src[i:]
	switch {
	case p.language == ruby && strings.HasPrefix(rest, "#{"), p.language == php && strings.HasPrefix(rest, "{$"):
		p.seek(i + strings.IndexByte(rest, '{') + 1)
		n := p.until("}")
		return n, p.to
	case p.language == ruby || rest[0] != '$':
		return nil, i
	case p.at(i+1) == '{':
		after := p.after(i, "}")
		return p.named("$" + strings.Trim(p.src[i:after], "${}")), after
	case !isLetter(p.at(i + 1)):
		return nil, i
	}
	after := i + 1
	for isLetter(p.at(after)) || isDigit(p.at(after)) {
		after++
	}
	n := p.named(p.src[i:after])
	if p.language == perl && p.at(after) == '{' {
		closed := p.after(after, "}")
		return p.wrap(Member, strings.Trim(p.src[after:closed], `{}'"`), n), closed
	}
	return n, after
}

// heredoc parses a here-document's lines now, and has the lexer pass over them later.
func (p *looseParser) heredoc() *Node {
	i := p.to
	for strings.IndexByte(`~-'"`, p.at(i)) >= 0 {
		i++
	}
	label, plain, after := p.src[i:p.wordEnd(i)], p.at(i-1) == '\'', p.wordEnd(i)
	if label == "" || p.rereads < 0 {
		return nil
	}
	if plain || p.at(i-1) == '"' {
		after++
	}
	lineEnd := p.after(min(after, len(p.src)), "\n")
	stop := lineEnd
	for line := range strings.Lines(p.src[lineEnd:]) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), label); ok && (rest == "" || strings.IndexByte(";,)", rest[0]) >= 0) {
			break
		}
		stop += len(line)
	}
	p.rereads -= stop - after
	whole, q := p.src, quoting{raw: true}
	if !plain {
		q = quoting{embedded: p.interpolation}
	}
	p.src = whole[:stop]
	n := p.literal(lineEnd, q)
	p.src = whole
	p.heredocFrom, p.heredocTo = lineEnd-1, p.after(stop, label)
	p.seek(after)
	return n
}
