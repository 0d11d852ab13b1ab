package npm

import (
	"strconv"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

const gypTrigger = "binding.gyp"

// gyp reads a file whose presence makes npm run node-gyp. It is a Python expression,
// and node-gyp runs both its "<!(…)" commands and its conditions.
func gyp(f *adapter.File) {
	var code strings.Builder // all but strings and comments
	var action []string
	key, actionAt := "", -1
	for at := 0; at < len(f.Text); at++ {
		switch c := f.Text[at]; c {
		case '#':
			for at < len(f.Text) && f.Text[at] != '\n' && f.Text[at] != '\r' {
				at++
			}
		case '"', '\'':
			literal, length := pythonString(f.Text[at:])
			gypString(f, at, literal)
			if actionAt >= 0 {
				action = append(action, literal)
			} else if key == "includes" && strings.HasSuffix(literal, ".gypi") || key == "dependencies" && strings.Contains(literal, ".gyp:") {
				name, _, _ := strings.Cut(literal, ":")
				f.Include(f.Beside(name), gyp)
			}
			if at += length - 1; strings.HasPrefix(strings.TrimSpace(f.Text[at+1:]), ":") {
				key = literal
			}
		case '[':
			if key == "action" {
				actionAt = at
			}
		case ']':
			if len(action) > 0 {
				f.Line(actionAt, gypTrigger, adapter.CommandLine(action)).When(fact.Install).With(adapter.Shallow)
			}
			key, actionAt, action = "", -1, nil
		default:
			code.WriteByte(c)
		}
	}
	if reachesInternals(code.String()) {
		python(f, 0, f.Text)
	}
}

func gypString(f *adapter.File, offset int, literal string) {
	if reachesInternals(literal) && !strings.Contains(literal, "<!") {
		python(f, offset, literal)
	}
	for rest := strings.ReplaceAll(literal, ">!", "<!"); strings.Contains(rest, "<!"); {
		_, rest, _ = strings.Cut(rest, "<!")
		kind, command, _ := strings.Cut(strings.TrimPrefix(rest, "@"), "(")
		if command = balanced(command); kind == "pymod_do_main" {
			command = "python3 -m " + command
		} else if strings.HasPrefix(command, "[") { // a list of arguments
			command = strings.NewReplacer(",", " ", "[", "", "]", "").Replace(command)
		}
		command = strings.NewReplacer("<(module_root_dir)", ".", "<(DEPTH)", ".", "<(", "$(: ", "<@(", "$(: ").Replace(command)
		f.Line(offset, gypTrigger, command).When(fact.Install)
	}
}

// reachesInternals knows the ways out of the bare evaluator that gyp gives its expressions.
func reachesInternals(code string) bool {
	return text.MatchAny("*__class__* *__subclasses__* *__import__* *__builtins__* *__globals__* *__mro__* *__base* *__getattribute__* *.gi_frame*", code)
}

func python(f *adapter.File, offset int, code string) {
	e := f.Line(offset, gypTrigger, code).When(fact.Install).With(adapter.Shallow).Tagged(fact.Escapes)
	e.Run.Language = flow.Python
}

// balanced returns s up to the bracket that closes one opened before it.
func balanced(s string) string {
	depth := 0
	for i, c := range s {
		switch c {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return s[:i]
			}
		}
	}
	return s
}

// pythonString returns the value of the literal that s starts with, joined to any
// that follow it directly, and their length.
func pythonString(s string) (value string, length int) {
	var b strings.Builder
	for rest := s; rest != "" && (rest[0] == '"' || rest[0] == '\''); rest = strings.TrimLeft(rest, " \t\n") {
		quote := rest[:1]
		if strings.HasPrefix(rest, strings.Repeat(quote, 3)) {
			quote = rest[:3]
		}
		for rest = rest[len(quote):]; rest != "" && !strings.HasPrefix(rest, quote); {
			if r, _, tail, err := strconv.UnquoteChar(rest, 0); err == nil {
				b.WriteRune(r)
				rest = tail
				continue
			}
			if len(rest) > 1 && rest[0] == '\\' && strings.IndexByte("\"'\n", rest[1]) >= 0 {
				rest = rest[1:]
			}
			if rest[0] != '\n' {
				b.WriteByte(rest[0])
			}
			rest = rest[1:]
		}
		rest = strings.TrimPrefix(rest, quote)
		length = len(s) - len(rest)
	}
	return b.String(), length
}
