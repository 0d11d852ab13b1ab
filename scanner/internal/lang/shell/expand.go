package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

const (
	maxFields    = 1024
	bytesPerStep = 128
)

// An expansion turns words into fields.
type expansion struct {
	*shell
	// stdin is what a command substitution reads.
	stdin   flow.Value
	unsplit bool
	done    []flow.Value
	current []flow.Value
}

// fields expands words into a command's arguments.
func (s *shell) fields(words ...*syntax.Word) []flow.Value {
	e := expansion{shell: s, done: make([]flow.Value, 0, len(words))}
	for _, word := range words {
		if word == nil {
			continue
		}
		alternatives, expands := braces(word)
		if !expands {
			alternatives = []*syntax.Word{word}
		}
		for _, alternative := range alternatives {
			e.word(alternative)
			e.split()
		}
	}
	for i, field := range e.done {
		e.done[i] = s.withoutCR(field)
	}
	return slices.Clip(e.done)
}

func (s *shell) literal(text string) flow.Value {
	return s.code.Literal(strings.ReplaceAll(text, hiddenCR, "\r"))
}

// withoutCR takes a line's CR out of a name, unless a file has that very name.
func (s *shell) withoutCR(name flow.Value) flow.Value {
	if !strings.Contains(name.Text, "\r") || strings.ContainsAny(name.Text, " \t\n") || s.m.Exists(name) {
		return name
	}
	return name.With(strings.ReplaceAll(name.Text, "\r", ""))
}

// text expands a word with no splitting, as for an assignment.
func (s *shell) text(word *syntax.Word) flow.Value { return (&expansion{shell: s}).whole(word) }

func (e *expansion) whole(word *syntax.Word) flow.Value {
	if word == nil {
		return flow.Value{}
	}
	inner := expansion{shell: e.shell, stdin: e.stdin, unsplit: true}
	if inner.word(word); len(inner.done) == 0 {
		return flow.Join("", inner.current...)
	}
	return flow.Join(" ", inner.finish()...)
}

// braces returns the words that one such as a{b,c} stands for.
func braces(word *syntax.Word) (_ []*syntax.Word, expands bool) {
	opened := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok && strings.Contains(lit.Value, ",") {
			opened += strings.Count(lit.Value, "{")
		}
	}
	if opened == 0 || opened > 4 || word.End().Offset()-word.Pos().Offset() > 1000 {
		return nil, false
	}
	clone := &syntax.Word{Parts: slices.Clone(word.Parts)} // the tree is shared
	if !syntax.SplitBraces(clone) {
		return nil, false
	}
	return firstWords(clone), true
}

func firstWords(split *syntax.Word) (words []*syntax.Word) {
	for alternative, err := range expand.BracesSeq(nil, split) {
		if err != nil || len(words) == maxFields {
			break
		}
		words = append(words, alternative)
	}
	return words
}

// pay counts the building of a value against the budget, and reports whether the analysis may go on.
func (s *shell) pay(v flow.Value) bool { return s.m.Spend(1 + len(v.Text)/bytesPerStep) }

func (e *expansion) add(v flow.Value) {
	if e.pay(v) {
		e.current = append(e.current, v)
	}
}

func (e *expansion) split() {
	if len(e.current) > 0 && len(e.done) < maxFields {
		e.done = append(e.done, flow.Join("", e.current...))
	}
	e.current = e.current[:0]
}

func (e *expansion) finish() []flow.Value {
	e.split()
	return e.done
}

// addUnquoted splits the result of an expansion at blanks.
func (e *expansion) addUnquoted(v flow.Value) {
	if e.unsplit || !strings.ContainsAny(v.Text, " \t\n") {
		if v.Text != "" || len(v.Origins) > 0 {
			e.add(v)
		}
		return
	}
	for rest := v.Text; len(e.done) < maxFields; e.split() {
		end := strings.IndexAny(rest, " \t\n")
		if end < 0 {
			e.addUnquoted(v.With(rest))
			return
		}
		if end > 0 {
			e.add(v.With(rest[:end]))
		}
		if rest = strings.TrimLeft(rest[end:], " \t\n"); rest == "" {
			e.split()
			return
		}
	}
}

func (e *expansion) word(word *syntax.Word) {
	parts := word.Parts
	if len(parts) > 0 {
		if lit, ok := parts[0].(*syntax.Lit); ok && (lit.Value == "~" || strings.HasPrefix(lit.Value, "~/")) {
			e.add(flow.Known(flow.HomeDir))
			parts = append([]syntax.WordPart{&syntax.Lit{Value: lit.Value[1:]}}, parts[1:]...)
		}
	}
	e.parts(parts, "")
}

// parts expands a word's parts. In quotes, escapable lists what a backslash escapes.
func (e *expansion) parts(parts []syntax.WordPart, escapable string) {
	emit := e.addUnquoted
	if escapable != "" {
		emit = e.add
	}
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			e.add(e.literal(unescape(part.Value, escapable)))
		case *syntax.SglQuoted:
			e.add(e.singleQuoted(part))
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				e.add(flow.Value{})
			}
			e.parts(part.Parts, "$`\\\"")
		case *syntax.ParamExp:
			for i, value := range e.parameter(part) {
				if i > 0 {
					e.split()
				}
				emit(value)
			}
		case *syntax.CmdSubst:
			output := e.subshell(part.Stmts, e.input())
			emit(output.With(strings.TrimRight(output.Text, "\n")))
		case *syntax.ProcSubst:
			if part.Op == syntax.CmdOut {
				e.add(flow.Known("/dev/null")) // its commands get the output afterwards
			} else {
				e.add(e.m.Pipe(e.subshell(part.Stmts, e.input())))
			}
		case *syntax.ArithmExp:
			e.operands(part.X)
			e.add(flow.Known("1"))
		default:
			e.add(flow.Derived())
		}
	}
}

func (e *expansion) input() flow.Value {
	if e.stdin.Text == "" {
		return e.code.Stdin
	}
	return e.stdin
}

func (e *expansion) singleQuoted(part *syntax.SglQuoted) flow.Value {
	if part.Dollar {
		if text, _, err := expand.Format(&expand.Config{}, part.Value, nil); err == nil {
			return e.literal(text)
		}
	}
	return e.literal(part.Value)
}

func unescape(s, escapable string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (escapable == "" || strings.IndexByte(escapable, s[i+1]) >= 0) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
