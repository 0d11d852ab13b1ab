package shell

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// structure finds what opens, closes or joins commands.
var structure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|coproc)\b|` +
		"\\$?[({\\[]|[)}\\]<>|&;!'\"`]")
})

// salvage reads code again whose mistakes may be the analyser's, for the commands that parse dropped with them.
// Of a file, which may be all in another language, it takes only those lines.
func salvage(code flow.Code, parsed *program) *program {
	excerpts, p := parsed.dropped, &program{}
	if code.Script == nil {
		excerpts = []excerpt{{text: strings.ToValidUTF8(code.Text, "?")}}
	}
	for _, e := range excerpts {
		p.salvage(e, 4*len(code.Text)+maxRereads)
	}
	return p
}

// salvage blanks each token that the parser stops at, until it gets through or has read past the limit.
func (p *program) salvage(e excerpt, limit int) {
	src := []byte(e.text)
	for base := 0; base < len(src) && p.err == nil; {
		if p.read > limit {
			p.err, p.errAt = errTooWrong, e.base+base
			return
		}
		rest := p.parseDialect(string(src[base:]), syntax.LangBash)
		p.read += (len(src) - base) / 16
		if errors.Is(rest.err, errTooDeep) {
			p.err = rest.err
		}
		tail := src[base+rest.errAt:]
		token := structure().FindIndex(tail)
		if rest.err == nil || p.err != nil || token == nil {
			p.pieces = append(p.pieces, piece{rest.stmts, e.base + base})
			return
		}
		endsCommand := tail[token[0]] == ')' && closesBeforeWord().Match(tail[token[0]:])
		copy(tail[token[0]:], strings.Repeat(" ", token[1]-token[0]))
		if endsCommand {
			tail[token[0]] = ';'
		}
		if kept, from := lastAtLineStart(rest.stmts); from > 0 {
			p.pieces, base = append(p.pieces, piece{rest.stmts[:kept], e.base + base}), base+from
		}
	}
}

var closesBeforeWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\)[ \t]*[\pL./"'$]`) })
