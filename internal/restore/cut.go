package restore

import (
	"bytes"
	"encoding/binary"
	"path"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
)

// A syntaxKind says how the entries of a file are told apart.
type syntaxKind int

const (
	noSyntax  syntaxKind = iota // they are not
	document                    // JSON, TOML or YAML
	prose                       // what a model reads
	shell                       // a POSIX shell's code
	commands                    // other code with a command to a line: fish, PowerShell, make's recipes
	gitConfig                   // git's config
	settings                    // a setting to a line: .env, INI, OpenSSH's files
)

// A subject is a file with troubles, which may also be those of an entry that runs it.
type subject struct {
	name string
	data []byte
	// src is the data as the scanner reads it. Offsets and lines count in that.
	src      string
	lines    *text.Lines
	troubles []trouble
	syntax   syntaxKind
	// cures reports whether a trouble would be gone from its line with other content.
	cures func(data []byte, t trouble) bool
}

func newSubject(name string, data []byte, all []trouble) *subject {
	s := &subject{name: name, data: data, src: text.Decode(data), troubles: all}
	s.lines, s.syntax = text.NewLines(s.src), s.findSyntax()
	return s
}

func (s *subject) findSyntax() syntaxKind {
	base, ext := strings.ToLower(path.Base(s.name)), fspath.Ext(s.name)
	first, _, _ := strings.Cut(s.src, "\n")
	some := func(fits func(*fact.Fact) bool) bool {
		return slices.ContainsFunc(s.troubles, func(t trouble) bool { return t.Path == s.name && fits(t.about) })
	}
	switch {
	case text.Binary(s.data):
		return noSyntax
	case parserOf(s.name, s.src) != nil:
		return document
	case ext == ".md", ext == ".mdc", some(func(f *fact.Fact) bool { return f.Kind == fact.Instruction }):
		return prose
	case ext == ".fish", ext == ".ps1", ext == ".mk", base == "makefile", base == "gnumakefile":
		return commands
	case strings.HasPrefix(first, "#!"):
		isShell := func(word string) bool { return text.MatchAny("sh bash zsh dash ksh", path.Base(word)) }
		if slices.ContainsFunc(strings.Fields(first), isShell) {
			return shell
		}
		return noSyntax
	case text.MatchAny(".sh .bash .zsh .envrc", ext),
		slices.ContainsFunc(s.troubles, trouble.inShell) && !text.MatchAny(".js .mjs .cjs .ts .py .rb .pl", ext):
		return shell
	case some(func(f *fact.Fact) bool { return f.Tool == "git" && !f.Has(fact.Code) }):
		return gitConfig
	case text.MatchAny(".env* *.env *rc *.ini *.cfg *.conf *.pth", base),
		some(func(f *fact.Fact) bool { return f.Tool == "ssh" || f.Kind == fact.Env }):
		return settings
	}
	return noSyntax
}

func (s *subject) isScript() bool {
	return s.syntax == shell || s.syntax == commands || s.syntax == noSyntax
}

// inShell reports whether the trouble is in what a shell reads as it starts, or in a git hook's own script.
func (t trouble) inShell() bool {
	return t.atShellStart() || t.about.Has(fact.Code) && (t.about.Has(fact.GitHook) || t.about.Tool == "direnv")
}

func (t trouble) atShellStart() bool { return t.about.Tool == "shell" || t.about.Has(fact.ShellStart) }

// cut returns the file without the entries that its troubles are about, or nil if none can be told from the rest.
func (s *subject) cut() (rest []byte) {
	// What is known by its digest, or only by its looks, is hostile as a whole.
	own := slices.DeleteFunc(slices.Clone(s.troubles), func(t trouble) bool {
		whole := (t.Act == fact.Conceals || t.Act == fact.KnownBad) && t.about.Has(fact.Code) && !t.about.Has(fact.ShellStart)
		return whole || t.about.Kind == fact.Problem || t.drift == attest.Removed || t.lineIn(s.name) == 0
	})
	switch s.syntax {
	case document:
		rest = s.cutEntries(own)
	case shell:
		rest = s.cutStatements(own)
	case commands, gitConfig, settings:
		rest = s.cutLines(own)
	case noSyntax, prose:
	}
	if bytes.Equal(rest, s.data) {
		return nil
	}
	return rest
}

// isHollow reports whether what is left of the file is of use to nobody.
func (s *subject) isHollow(rest []byte) bool {
	src, filler := text.Decode(rest), "#* ;*"
	switch s.syntax {
	case document:
		return isHollowDocument(s.name, src)
	case shell:
		if file := parseShell(src); file != nil {
			return isHollowScript(file, slices.ContainsFunc(s.troubles, trouble.atShellStart))
		}
	case prose:
		_, src = frontMatter(src)
		filler = "#* ---"
	case gitConfig:
		return false // git wants its file, whatever is in it
	case noSyntax, commands, settings:
	}
	for line := range strings.Lines(src) {
		if line = strings.TrimSpace(line); line != "" && !text.MatchAny(filler, line) {
			return false
		}
	}
	return true
}

// erase returns the edit that removes a span, with its lines and a comment after it if it has them to itself.
func erase(src string, from, to int) text.Edit {
	start, end := lineStart(src, from), text.LineEnd(src, to)
	before, after := strings.TrimRight(src[start:from], " \t"), strings.TrimLeft(src[to:end], " \t")
	switch {
	case before == "" && (after == "" || after[0] == '#'):
		return text.Edit{From: start, To: min(end+1, len(src))}
	case after == "":
		return text.Edit{From: start + len(before), To: end}
	}
	return text.Edit{From: from, To: end - len(after)}
}

func lineStart(src string, at int) int { return strings.LastIndexAny(src[:at], "\r\n") + 1 }

// splice makes edits to the scanner's text, and keeps the file's encoding and line ends.
func splice(data []byte, edits ...text.Edit) []byte {
	raw, encode := decode(data)
	edits = slices.Clone(edits)
	for i, e := range edits {
		edits[i].From, edits[i].To = text.RawOffset(raw, e.From), text.RawOffset(raw, e.To)
	}
	return encode([]byte(text.Splice(string(raw), edits)))
}

// decode returns a file as UTF-8 with no byte-order mark, and the way back.
func decode(data []byte) (raw []byte, encode func([]byte) []byte) {
	for mark, order := range map[string]interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian} {
		if rest, ok := bytes.CutPrefix(data, []byte(mark)); ok && bytes.Contains(rest, []byte{0}) {
			return []byte(text.FromUTF16(rest, order)), func(raw []byte) []byte {
				out := []byte(mark)
				for _, unit := range utf16.Encode([]rune(string(raw))) {
					out = order.AppendUint16(out, unit)
				}
				return out
			}
		}
	}
	raw = bytes.TrimPrefix(data, []byte("\ufeff"))
	mark := data[:len(data)-len(raw)]
	return raw, func(raw []byte) []byte { return append(append([]byte{}, mark...), raw...) }
}
