package shell

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// A program is parsed shell code. After a syntax error, parsing resumes on the
// next line, since a shell has by then run all that came before.
type program struct {
	pieces []piece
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

// maxRereads bounds the bytes that are read again after syntax errors.
const maxRereads = 4 << 20

func parse(src string) (*program, error) {
	src = strings.ToValidUTF8(src, "?")
	p := &program{}
	for base := 0; base < len(src); {
		if p.read > 2*len(src)+maxRereads {
			p.err, p.errAt = errTooWrong, base
			break
		}
		stmts, err := p.parseDialect(src[base:], syntax.LangBash)
		if err != nil && base == 0 && !errors.Is(err, errTooDeep) {
			if zsh, zshErr := p.parseDialect(src, syntax.LangZsh); zshErr == nil {
				stmts, err = zsh, nil
			}
		}
		p.pieces = append(p.pieces, piece{stmts, base})
		if err == nil {
			break
		}
		at := base
		if bad := (syntax.ParseError{}); errors.As(err, &bad) {
			at, err = base+int(bad.Pos.Offset()), errors.New(bad.Text)
		} else if len(stmts) > 0 {
			at = base + int(stmts[len(stmts)-1].End().Offset())
		}
		if p.err == nil || errors.Is(err, errTooDeep) {
			p.err, p.errAt = err, at
		}
		next := strings.IndexByte(src[min(at, len(src)):], '\n')
		if next < 0 {
			break
		}
		base = at + next + 1
	}
	return p, nil
}

func (p *program) parseDialect(src string, dialect syntax.LangVariant) (stmts []*syntax.Stmt, err error) {
	reader := strings.NewReader(src)
	defer func() { p.read += len(src) - reader.Len() }()
	for stmt, stmtErr := range syntax.NewParser(syntax.Variant(dialect)).StmtsSeq(&depthGuard{Reader: reader}) {
		if stmtErr != nil {
			return stmts, stmtErr
		}
		stmts = append(stmts, stmt)
	}
	return stmts, nil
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
