package restore

import (
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/git/gitconfig"
	"github.com/doorseal/doorseal/internal/text"
)

// cutLines works on the files whose entries end with a line, unless they say that they go on.
func (s *subject) cutLines(all []trouble) []byte {
	var edits []text.Edit
	for _, t := range all {
		from, to := t.about.Offset, 0
		switch {
		case s.syntax == commands || s.syntax == shell:
			from, to = s.command(t.lineIn(s.name))
		case t.Path != s.name || from >= len(s.src):
		case s.syntax == gitConfig:
			to = endOfVariable(s.src, from)
		default:
			to = s.endOfSetting(from)
		}
		if to > from {
			edits = append(edits, text.Erase(s.src, from, to))
		}
	}
	return text.SpliceFile(s.data, edits...)
}

// endOfVariable follows a variable of git's config, which may stand after its section's header.
func endOfVariable(src string, offset int) int {
	variables, _ := gitconfig.Parse(src) // git reads no further either
	if i := slices.IndexFunc(variables, func(v gitconfig.Variable) bool { return v.Offset == offset }); i >= 0 {
		return variables[i].End
	}
	return text.LineEnd(src, offset)
}

func (s *subject) endOfSetting(from int) int {
	src, end := s.src, text.LineEnd(s.src, from)
	line := src[text.LineStart(src, from):end]
	// upTo takes in the following lines, up to one that starts something else.
	upTo := func(starts func(line string) bool) int {
		last := end
		for offset := range doc.Lines(src[end:], "#;") {
			if starts(src[end+offset : text.LineEnd(src, end+offset)]) {
				break
			}
			last = text.LineEnd(src, end+offset)
		}
		return last
	}
	keyword := func(line string) string {
		return firstWord(strings.NewReplacer("=", " ", "\t", " ").Replace(strings.ToLower(strings.TrimSpace(line))))
	}
	switch {
	case text.Match("*.ssh/*", s.name):
		if keyword(line) == "match" { // or its options would go to the host before it
			return upTo(func(next string) bool { return text.MatchAny("match host", keyword(next)) })
		}
	case text.MatchAny(".ini .cfg .conf", fspath.Ext(s.name)):
		return upTo(func(next string) bool { return text.Indent(next) <= text.Indent(line) })
	default:
		_, value, _ := strings.Cut(src[from:end], "=")
		return endOfValue(src, end-len(strings.TrimLeft(value, " \t")))
	}
	return end
}

// endOfValue follows a value of .env, which quotes carry over line ends.
func endOfValue(src string, from int) int {
	if from < len(src) && strings.ContainsAny(src[from:from+1], "\"'`") {
		for at := from + 1; at < len(src); at++ {
			if src[at] == '\\' && src[from] == '"' {
				at++
			} else if src[at] == src[from] {
				// A quote that is followed by more has opened another value.
				if after := strings.TrimSpace(src[at+1 : text.LineEnd(src, at)]); after == "" || after[0] == '#' {
					return text.LineEnd(src, at)
				}
				break
			}
		}
	}
	return text.LineEnd(src, from)
}

// command returns the span of the command on a line, with the lines that it is joined to, where there is
// no parser to ask. The span is empty if the command opens or closes a block.
func (s *subject) command(number int) (from, to int) {
	line := func(n int) string { return strings.TrimSpace(s.src[s.lines.Start(n):s.lines.Start(n+1)]) }
	joined := func(n int) bool {
		return line(n) != "" && line(n)[0] != '#' && s.lines.Start(n+1) < len(s.src) &&
			(text.MatchAny("*\\ *` *| *&& *(", line(n)) || text.MatchAny("|* and or", firstWord(line(n+1))))
	}
	first, last := number, number
	for first > 1 && joined(first-1) {
		first--
	}
	code := func() string { return s.src[s.lines.Start(first):s.lines.Start(last+1)] }
	open := func(pair string) int { return strings.Count(code(), pair[:1]) - strings.Count(code(), pair[1:]) }
	const mostLines = 100
	for (joined(last) || open("()") > 0 || open("{}") > 0) && last < first+mostLines {
		last++
	}
	opens := text.MatchAny("if else elif while until for switch case function begin then do", firstWord(line(first))) &&
		!text.MatchAny("*end *fi *done *esac *}", line(last))
	isMake := fspath.Ext(s.name) == ".mk" || strings.HasSuffix(strings.ToLower(path.Base(s.name)), "makefile")
	if opens || open("()") != 0 || open("{}") != 0 || isMake && !strings.HasPrefix(code(), "\t") && !strings.Contains(code(), "$(shell") {
		return 0, 0
	}
	return s.lines.Start(first), s.lines.Start(first) + len(strings.TrimSuffix(code(), "\n"))
}

func firstWord(line string) string {
	word, _, _ := strings.Cut(line, " ")
	return word
}
