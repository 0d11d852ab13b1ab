package shell

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// A program is parsed shell code. After a syntax error, parsing resumes on the
// next line, since a shell has by then run all that came before.
type program struct {
	// pieces are the code as a shell on Windows reads it, where CRLF ends a line.
	pieces []piece
	// literally is the code as other shells read it, if that differs: to them a CR or a byte-order mark is part of a word.
	literally []piece
	// dropped holds the text from each statement that has a syntax error to the end of that error's line.
	dropped []excerpt
	// err is the first syntax error, at errAt.
	err   error
	errAt int
	// read counts the bytes that parsers have taken.
	read int
}

// A piece is a run of statements whose offsets count from base.
type piece struct {
	stmts []*syntax.Stmt
	base  int
}

// An excerpt is text that starts at base.
type excerpt struct {
	text string
	base int
}

const (
	// maxRereads bounds the bytes that are read again after syntax errors.
	maxRereads = 4 << 20
	// hiddenCR stands for a carriage return, which the parser would take for a blank.
	hiddenCR = "\x1e"
)

func parse(src string) (*program, error) {
	literal := strings.ReplaceAll(strings.ToValidUTF8(src, "?"), "\r", hiddenCR)
	usual := strings.ReplaceAll(literal, hiddenCR+"\n", "\r\n")
	if rest, ok := strings.CutPrefix(usual, flow.Mark); ok {
		usual = strings.Repeat(" ", len(flow.Mark)) + rest
	}
	p := &program{}
	if p.pieces = p.parseAll(usual, true); literal == usual {
		return p, nil
	}
	// A script that was saved on Windows mostly ends at its first "then". Only mixed line ends can be made to hide code.
	other := &program{}
	p.literally = other.parseAll(literal, false)
	mixed := strings.Count(src, "\r\n") != strings.Count(src, "\n")
	if p.err == nil && other.err != nil && mixed && (strings.Contains(src, "\\\r") || strings.Contains(src, "<<")) {
		p.err, p.errAt = fmt.Errorf("%w, and only some of its lines end in CRLF", other.err), other.errAt
	}
	return p, nil
}

func (p *program) parseAll(src string, resumes bool) (pieces []piece) {
	// Mending adds bytes, which places in later pieces must not count.
	size, added := len(src), 0
	for base := 0; base < len(src); {
		if p.read > 4*size+maxRereads {
			p.err, p.errAt = errTooWrong, base-added
			break
		}
		rest := p.parseDialect(src[base:], syntax.LangBash)
		if rest.err != nil && p.err == nil && len(pieces) == 0 && !errors.Is(rest.err, errTooDeep) {
			if zsh := p.parseDialect(src, syntax.LangZsh); zsh.err == nil {
				rest = zsh
			}
		}
		// What is mended is read again from the last statement that starts a line.
		kept, from := lastAtLineStart(rest.stmts)
		if mended, ok := p.mend(src[base+from:], rest.errAt-from, rest.err); ok {
			pieces = append(pieces, piece{rest.stmts[:kept], base - added})
			if from > 0 {
				added = len(src) - size
			}
			src, base = src[:base+from]+mended, base+from
			continue
		}
		if pieces = append(pieces, piece{rest.stmts, base - added}); rest.err == nil {
			break
		}
		if p.err == nil || errors.Is(rest.err, errTooDeep) {
			p.err, p.errAt = rest.err, base-added+rest.errAt
		}
		line, _, more := strings.Cut(src[base+rest.errAt:], "\n")
		end := base + rest.errAt + len(line)
		p.dropped = append(p.dropped, excerpt{src[min(base+from, end):end], base + from - added})
		if !more || !resumes {
			break
		}
		base = end + 1
	}
	return pieces
}

// lastAtLineStart returns the index and the offset of the last statement that starts a line, or zeros.
func lastAtLineStart(stmts []*syntax.Stmt) (index, offset int) {
	for i, stmt := range slices.Backward(stmts) {
		if stmt.Pos().Col() == 1 {
			return i, int(stmt.Pos().Offset())
		}
	}
	return 0, 0
}

func (p *program) isPastLimit() bool {
	return errors.Is(p.err, errTooDeep) || errors.Is(p.err, errTooWrong)
}

// An attempt is the statements before the first error, if there is one.
type attempt struct {
	stmts []*syntax.Stmt
	err   error
	errAt int
}

func (p *program) parseDialect(src string, dialect syntax.LangVariant) (a attempt) {
	reader := strings.NewReader(src)
	defer func() { p.read += len(src) - reader.Len() }()
	for stmt, err := range syntax.NewParser(syntax.Variant(dialect)).StmtsSeq(&depthGuard{Reader: reader}) {
		if err == nil {
			if at := falseComment(src, stmt); at >= 0 {
				a.err, a.errAt = errFalseComment, at
				break
			}
			a.stmts, a.errAt = append(a.stmts, stmt), int(stmt.End().Offset())
			continue
		}
		if bad, ok := errors.AsType[syntax.ParseError](err); ok {
			a.errAt, err = int(bad.Pos.Offset()), errors.New(bad.Text)
		} else if bad, ok := errors.AsType[syntax.LangError](err); ok {
			a.errAt = int(bad.Pos.Offset())
		}
		a.err, a.errAt = err, min(a.errAt, len(src))
		break
	}
	return a
}

// falseComment returns the offset of the first "#" that goes on a word, but that the parser took for a comment, or -1.
// It does so after a quote or an expansion, within a substitution, a case or an array.
func falseComment(src string, stmt *syntax.Stmt) int {
	first := -1
	spelled := src[min(int(stmt.Pos().Offset()), len(src)):min(int(stmt.End().Offset())+1, len(src))]
	if !hasJoinedHash(spelled) && !strings.Contains(spelled, "<<") { // a here-document may lie past the end
		return first
	}
	for todo := []syntax.Node{stmt}; len(todo) > 0; { // a chain of commands is too deep for recursion
		node := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if word, ok := node.(*syntax.Word); ok && len(word.Parts) > 0 {
			_, plain := word.Parts[len(word.Parts)-1].(*syntax.Lit)
			if end := int(word.End().Offset()); !plain && end < len(src) && src[end] == '#' && (first < 0 || end < first) {
				first = end
			}
		}
		syntax.Walk(node, func(kid syntax.Node) bool {
			if kid != node && kid != nil {
				todo = append(todo, kid)
			}
			return kid == node
		})
	}
	return first
}

func hasJoinedHash(src string) bool {
	for i := 1; i < len(src); i++ {
		if src[i] == '#' && strings.IndexByte(" \t\n{", src[i-1]) < 0 {
			return true
		}
	}
	return false
}

var (
	errFalseComment = errors.New("a `#` within a word is not understood")
	errTooDeep      = errors.New("it is nested too deeply")
	errTooWrong     = errors.New("it has too many syntax errors to read on")
)

// depthGuard stops the parser, which recurses without a limit, before it overflows the stack.
type depthGuard struct {
	io.Reader
	reads int
}

func (g *depthGuard) Read(p []byte) (int, error) {
	const maxFrames, interval = 100_000, 32 // counting frames is slow, and a read is 1 KiB
	if g.reads++; g.reads%interval == 0 && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return g.Reader.Read(p)
}
