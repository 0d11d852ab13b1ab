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
		kept, from := 0, 0
		for i, stmt := range slices.Backward(rest.stmts) {
			if stmt.Pos().Col() == 1 {
				kept, from = i, int(stmt.Pos().Offset())
				break
			}
		}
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
		next := strings.IndexByte(src[base+rest.errAt:], '\n')
		if next < 0 || !resumes {
			break
		}
		base += rest.errAt + next + 1
	}
	return pieces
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

var (
	errTooDeep  = errors.New("it is nested too deeply")
	errTooWrong = errors.New("it has too many syntax errors to read on")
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

// hasHoles reports whether code was built from parts that are not all known, so
// that a syntax error says nothing about the real thing.
func hasHoles(code flow.Code) bool {
	return code.Script == nil && strings.Contains(code.Text, flow.Unknown)
}
