package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// filtering runs a branch of a case. If the subject is a variable that stands for
// each entry of a folder, it there stands only for those that the patterns let through.
func (s *shell) filtering(subject *syntax.Word, patterns []flow.Value, branch func()) {
	const few = 8
	name := plainVariable(subject.Parts)
	if name == "" || len(patterns) == 0 || len(patterns) > few || slices.ContainsFunc(patterns, fitsAnyEnd) {
		branch()
		return
	}
	all := s.m.Getenv(name)
	if !strings.HasSuffix(all.Text, "/*") {
		branch()
		return
	}
	for _, pattern := range patterns {
		some := all.With(strings.TrimSuffix(all.Text, "*") + pattern.Text[strings.LastIndexByte(pattern.Text, '/')+1:])
		s.m.Define(name, some)
		branch()
		if s.m.Getenv(name).Text == some.Text {
			s.m.Define(name, all)
		}
	}
}

// fitsAnyEnd reports whether a pattern leaves the last three letters of a name open.
func fitsAnyEnd(pattern flow.Value) bool {
	return !pattern.IsKnown() || len(pattern.Text)-strings.LastIndexAny(pattern.Text, "*?])/") <= 3
}

// plainVariable returns the name in "$name", or "".
func plainVariable(parts []syntax.WordPart) string {
	if len(parts) != 1 {
		return ""
	}
	switch part := parts[0].(type) {
	case *syntax.DblQuoted:
		return plainVariable(part.Parts)
	case *syntax.ParamExp:
		if part.Param != nil && part.Exp == nil && part.Repl == nil && part.Slice == nil && !part.Excl && !part.Length {
			return part.Param.Value
		}
	}
	return ""
}
