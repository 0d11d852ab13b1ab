package shell

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// mend respells what the parser rejects at an offset but a shell takes, or leaves until it runs, and
// a placeholder that the user is to fill in. No respelling hides a command. One counts if the parser then gets further.
func (p *program) mend(src string, at int, err error) (string, bool) {
	if err == nil || at < 0 || errors.Is(err, errTooDeep) {
		return "", false
	}
	for _, edits := range respellings(src, at, err.Error()) {
		mended, moved := text.Splice(src, edits), at
		for _, e := range edits {
			if e.From <= at {
				moved += len(e.With) - (e.To - e.From)
			}
		}
		p.read += len(src) / 16
		if again := p.parseDialect(mended, syntax.LangBash); again.err == nil || again.errAt > moved {
			return mended, true
		}
	}
	return "", false
}

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<\pL[\pL\pN_ ./:@,-]*>`) })
	backquoted  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`[^`;|&$#\\\\\n]*`") })
	declaration = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(let|export|local|declare|readonly|typeset) `) })
)

func respellings(src string, at int, why string) (all [][]text.Edit) {
	const reach = 1000
	insert := func(at int, with string) text.Edit { return text.Edit{From: at, To: at, With: with} }
	from := max(0, at-reach)
	near, around := src[from:min(len(src), at+3)], src[from:min(len(src), at+reach)]

	for _, found := range placeholder().FindAllStringIndex(around, -1) {
		if start, end := from+found[0], from+found[1]; start <= at && at < end {
			all = append(all, []text.Edit{{From: start, To: end, With: flow.Unknown}})
		}
	}
	// A bad substitution fails only when it is expanded. It becomes a pattern, in which commands still count.
	if i := strings.LastIndex(near, "${"); i >= 0 && !strings.HasPrefix(src[from+i:], "${_#") {
		all = append(all, []text.Edit{insert(from+i+2, "_#")})
	}
	// "((" is two subshells unless it is arithmetic, which a shell looks into only once it is expanded.
	for end, tries := len(near), 0; tries < 3 && strings.Contains(near[:end], "(("); tries++ {
		end = strings.LastIndex(near[:end], "((") + 1
		inner := from + end
		if closer := closing(src, inner); !strings.HasSuffix(near[:end], "$(") || !strings.HasPrefix(src[closer:], "))") {
			run := inner + len(src[inner:]) - len(strings.TrimLeft(src[inner:], "("))
			first := from + len(strings.TrimRight(near[:end], "("))
			all = append(all, []text.Edit{insert(inner, " ")}, []text.Edit{{From: first, To: run, With: strings.Repeat("( ", run-first)}})
		} else if closer >= at && src[inner+1] != '"' {
			all = append(all, []text.Edit{insert(inner+1, `"`), insert(closer, `"`)})
		}
	}
	// Words in backquotes are parsed only when they run, and are often prose that was not meant to.
	for _, found := range backquoted().FindAllStringIndex(around, -1) {
		if start, end := from+found[0], from+found[1]; start <= at && at < end {
			words := strings.NewReplacer("(", " ", ")", " ", "'", " ", `"`, " ", "<", " ", ">", " ").Replace(src[start:end])
			all = append(all, []text.Edit{{From: start, To: end, With: words}})
		}
	}
	// To a shell these are commands, whose arguments need not make sense yet.
	line := strings.LastIndexByte(src[:at], '\n') + 1
	if found := declaration().FindAllStringIndex(src[max(line, from):from+len(near)], -1); found != nil {
		all = append(all, []text.Edit{insert(max(line, from)+found[len(found)-1][0], `''`)})
	}
	// The end of the text ends a here-document.
	if _, quoted, ok := strings.Cut(why, "unclosed here-document `"); ok {
		delimiter := strings.TrimSuffix(quoted, "`")
		ends := func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, "\t"), delimiter) }
		if !slices.ContainsFunc(strings.Split(src[at:], "\n")[1:], ends) {
			all = append(all, []text.Edit{insert(len(src), "\n"+delimiter+"\n")})
		}
	}
	return all
}

// closing returns the offset of the bracket that closes the one at open, or the text's end.
func closing(src string, open int) int {
	for i, depth := open, 0; i < len(src); i++ {
		switch src[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(src)
}
