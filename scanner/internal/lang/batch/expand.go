package batch

import (
	"path"
	"strconv"
	"strings"
	"unicode"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// Variables are expanded into plain text, which is parsed afterwards. To carry
// their origins through that, each leaves a mark: a private-use character that numbers it.
const (
	firstMark = 0xf0000
	maxMarks  = 0xfffe
	// maxLine is well past the 8191 characters at which cmd stops expanding.
	maxLine = 1 << 15
)

// marked returns v's text with marks in it.
func (s *session) marked(v flow.Value) string {
	if len(v.Origins) == 0 {
		return v.Text
	}
	if len(s.marks) < maxMarks {
		s.marks = append(s.marks, v)
	} else {
		s.marks[maxMarks-1] = v.Mixing(s.marks[maxMarks-1])
	}
	mark := string(rune(firstMark + len(s.marks) - 1)) //nolint:gosec // at most maxMarks
	if v.IsKnown() {
		return v.Text + mark
	}
	return strings.ReplaceAll(v.Text, flow.Unknown, flow.Unknown+mark)
}

// value turns marked text back into a value.
func (s *session) value(text string) flow.Value {
	var sources []flow.Value
	plain := strings.Map(func(r rune) rune {
		if i := int(r - firstMark); i >= 0 && i < len(s.marks) {
			sources = append(sources, s.marks[i])
			return -1
		}
		return r
	}, text)
	return s.code.Literal(plain).Mixing(sources...)
}

// expand replaces %NAME% or !NAME!, and with percent signs, a script's arguments.
func (s *session) expand(line, sign string) string {
	var b strings.Builder
	for b.Len() < maxLine {
		before, after, found := strings.Cut(line, sign)
		if b.WriteString(before); !found {
			return b.String()
		}
		replacement, rest := s.reference(after, sign)
		last := b.String()[max(0, b.Len()-1):]
		switch next := rest[:min(1, len(rest))]; {
		case replacement == flow.Unknown && isWord(last) && isWord(next):
			replacement = "" // an unset variable that only breaks up a word
		case replacement == "" && strings.ContainsAny(last+next, `\/`) && next != sign:
			replacement = flow.Unknown // a folder that is set on another path through the script
		}
		b.WriteString(replacement)
		line = rest
	}
	return b.String() + line
}

func isWord(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// reference expands what follows a sign, and returns the rest of the line.
func (s *session) reference(after, sign string) (replacement, rest string) {
	if sign == "%" && s.code.Script != nil {
		modifiers, name, rest := cutModifiers(after)
		switch {
		case strings.HasPrefix(after, "%"):
			return "%", after[1:]
		case name == "*":
			return s.quoted(s.args), rest
		case name == "0":
			return s.modify(flow.Known(s.code.Script.Path), modifiers), rest
		case name >= "1" && name <= "9":
			if i := int(name[0] - '1'); i < len(s.args) {
				return s.modify(s.args[i], modifiers), rest
			}
			return flow.Unknown, rest
		}
	}
	inside, rest, closed := strings.Cut(after, sign)
	name, edit, _ := strings.Cut(inside, ":")
	if !closed || len(name) > 200 {
		return sign, after
	}
	v, set := s.m.WindowsEnv(name)
	switch {
	case set:
	case !isWord(name), s.code.Script == nil && unicode.IsDigit(rune(name[0])):
		return sign, after
	case (sign == "!" || s.code.Script == nil) && s.assigns(name):
		// It stays as it is, for "call" or an inner cmd to expand once it is set.
		return sign + inside + sign, rest
	}
	return s.marked(edited(v, edit)), rest
}

func (s *session) assigns(name string) bool {
	return s.m.Spend(len(s.code.Text)/16) && strings.Contains(strings.ToLower(s.code.Text), strings.ToLower(name)+"=")
}

func (s *session) quoted(args []flow.Value) string {
	var parts []string
	for _, arg := range args {
		parts = append(parts, `"`+s.marked(arg)+`"`)
	}
	return strings.Join(parts, " ")
}

// cutModifiers reads "~dp0" or "1".
func cutModifiers(s string) (modifiers, name, rest string) {
	end := 0
	if strings.HasPrefix(s, "~") {
		end = len(s) - len(strings.TrimLeft(s[1:], "fdpnxsFDPNXS"))
	}
	if end == len(s) {
		return s, "", ""
	}
	return s[:end], s[end : end+1], s[end+1:]
}

// modify takes the parts of a path that "~dpnx" and its kin ask for.
func (s *session) modify(v flow.Value, modifiers string) string {
	if modifiers = strings.ToLower(modifiers); len(modifiers) <= 1 || v.IsUnknown() {
		return s.marked(v)
	}
	abs := s.m.Abs(v)
	dir, file := path.Split(abs)
	result := ""
	for i, part := range []string{dir, strings.TrimSuffix(file, path.Ext(file)), path.Ext(file)} {
		if strings.ContainsAny(modifiers, "pnx"[i:i+1]+"f") || modifiers == "~s" {
			result += part
		}
	}
	return s.marked(v.With(result))
}

// edited applies "~start,length" or "old=new".
func edited(v flow.Value, edit string) flow.Value {
	bounds, isSlice := strings.CutPrefix(edit, "~")
	if old, by, ok := strings.Cut(edit, "="); ok && !isSlice && old != "" && len(v.Text)*len(by) < maxLine*8 {
		return v.With(strings.ReplaceAll(v.Text, old, by))
	}
	if !isSlice {
		return v
	}
	first, second, hasLength := strings.Cut(bounds, ",")
	start, err := strconv.ParseInt(strings.TrimSpace(first), 10, 32)
	if err != nil && first != "" || !v.IsKnown() {
		return flow.Derived(v)
	}
	size := int64(len(v.Text))
	if start < 0 {
		start += size
	}
	start, end := min(max(start, 0), size), size
	if length, _ := strconv.ParseInt(strings.TrimSpace(second), 10, 32); length < 0 {
		end = max(start, size+length)
	} else if hasLength {
		end = min(size, start+length)
	}
	// The home and the project have stand-ins, whose letters are not the real ones.
	if strings.HasPrefix(v.Text, "/@") && (start > 0 || end < size-1) {
		return flow.Derived(v)
	}
	return v.With(v.Text[start:end])
}

// late expands loop variables and !NAME!, as cmd does just before a command runs.
func (s *session) late(text string) string {
	var b strings.Builder
	for len(s.loops) > 0 && b.Len() < maxLine {
		before, after, found := strings.Cut(text, "%")
		if !found {
			break
		}
		b.WriteString(before)
		modifiers, name, rest := cutModifiers(after)
		if _, ok := s.loops[name]; !ok && len(modifiers) > 1 { // the variable is named like a modifier
			last := len(modifiers) - 1
			modifiers, name, rest = modifiers[:last], modifiers[last:], after[last+1:]
		}
		if v, ok := s.loops[name]; ok {
			b.WriteString(s.modify(v, modifiers))
			text = rest
		} else {
			b.WriteString("%")
			text = after
		}
	}
	return s.expand(b.String()+text, "!")
}

// ExpandFolders replaces each %NAME% that has a known value, for text that may be meant for cmd.
func ExpandFolders(m *flow.Machine, v flow.Value) flow.Value {
	if !strings.Contains(v.Text, "%") {
		return v
	}
	parts := strings.SplitN(v.Text, "%", 20)
	for i := 1; i < len(parts)-1; i++ {
		if folder, set := m.WindowsEnv(parts[i]); set && folder.IsKnown() {
			v = v.With(strings.Replace(v.Text, "%"+parts[i]+"%", folder.Text, 1))
		}
	}
	return v
}

// Split returns the arguments that a Windows program reads from a command line.
func Split(line flow.Value) []flow.Value {
	var argv []flow.Value
	for _, word := range words(line.Text, true) {
		if arg := line.With(word); arg.IsKnown() && !line.IsKnown() {
			argv = append(argv, flow.Known(word))
		} else {
			argv = append(argv, arg)
		}
	}
	return argv
}
