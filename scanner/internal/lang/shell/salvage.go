package shell

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// structure finds what opens, closes or joins commands.
var structure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|coproc)\b|` +
		"\\$?[({\\[]|[)}\\]<>|&;!'\"`]")
})

// salvage parses text that is not quite what will run. It blanks each token that the parser stops at,
// so the commands around a mistake are kept, which parse drops with the rest of their line.
func salvage(text string) *program {
	p, src := &program{}, []byte(strings.ToValidUTF8(text, "?"))
	for base := 0; base < len(src); {
		if p.read > 4*len(src)+maxRereads {
			p.err, p.errAt = errTooWrong, base
			break
		}
		rest := p.parseDialect(string(src[base:]), syntax.LangBash)
		p.read += (len(src) - base) / 16
		if errors.Is(rest.err, errTooDeep) {
			p.err = rest.err
		}
		at := base + rest.errAt
		token := structure().FindIndex(src[at:])
		if rest.err == nil || p.err != nil || token == nil {
			p.pieces = append(p.pieces, piece{rest.stmts, base})
			break
		}
		copy(src[at+token[0]:], strings.Repeat(" ", token[1]-token[0]))
		if kept, from := lastAtLineStart(rest.stmts); from > 0 {
			p.pieces, base = append(p.pieces, piece{rest.stmts[:kept], base}), base+from
		}
	}
	return p
}
