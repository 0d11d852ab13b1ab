package restore

import (
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorseal/doorseal/internal/text"
)

// A statement can be taken out of its list without a change to what the others mean. So it is a
// whole pipeline, a whole list of && and ||, or a whole compound command with its condition.
type statement struct {
	*syntax.Stmt
	from, to int
	parent   *statement
	// list is the one that it stands in, and inner are the statements of its own bodies.
	list, inner []*statement
	gone        bool
}

// parseShell returns nil for code that is neither bash's nor zsh's.
func parseShell(src string) *syntax.File { return parseAs(src, syntax.LangBash, syntax.LangZsh) }

func isBash(src string) bool { return parseAs(src, syntax.LangBash) != nil }

func parseAs(src string, dialects ...syntax.LangVariant) *syntax.File {
	const mostBrackets = 20_000 // the parser recurses, and would overflow the stack
	if len(src) > 1<<20 || strings.Count(src, "(")+strings.Count(src, "{") > mostBrackets {
		return nil
	}
	valid := []byte(src)
	for i, r := range src {
		if r == utf8.RuneError && !strings.HasPrefix(src[i:], string(r)) {
			valid[i] = '?'
		}
	}
	for _, dialect := range dialects {
		if file, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(string(valid)), ""); err == nil {
			return file
		}
	}
	return nil
}

func statements(src string, stmts []*syntax.Stmt, parent *statement) []*statement {
	list := make([]*statement, len(stmts))
	for i, stmt := range stmts {
		s := &statement{Stmt: stmt, from: int(stmt.Pos().Offset()), to: endOf(src, stmt), parent: parent, list: list}
		for _, body := range bodies(stmt) {
			s.inner = append(s.inner, statements(src, body, s)...)
		}
		list[i] = s
	}
	return list
}

func bodies(stmt *syntax.Stmt) (all [][]*syntax.Stmt) {
	switch c := stmt.Cmd.(type) {
	case *syntax.Block:
		all = append(all, c.Stmts)
	case *syntax.Subshell:
		all = append(all, c.Stmts)
	case *syntax.WhileClause:
		all = append(all, c.Do)
	case *syntax.ForClause:
		all = append(all, c.Do)
	case *syntax.FuncDecl:
		all = bodies(c.Body)
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			all = append(all, c.Then)
		}
	case *syntax.CaseClause:
		for _, item := range c.Items {
			all = append(all, item.Stmts)
		}
	case *syntax.BinaryCmd:
		if c.Op == syntax.AndStmt || c.Op == syntax.OrStmt {
			all = append(bodies(c.X), bodies(c.Y)...)
		}
	}
	return all
}

// endOf returns where a statement ends, with its here-documents.
func endOf(src string, stmt *syntax.Stmt) int {
	end := int(stmt.End().Offset())
	syntax.Walk(stmt, func(n syntax.Node) bool {
		if r, ok := n.(*syntax.Redirect); ok && r.Hdoc != nil {
			end = max(end, int(r.Hdoc.End().Offset()))
		}
		return true
	})
	return min(end, len(src))
}

// parts returns the statement's span, or two where other statements may stand between it and its here-documents.
func (st *statement) parts(src string) []text.Edit {
	if end := int(st.End().Offset()); st.Semicolon.IsValid() && text.LineEnd(src, min(end, st.to)) < st.to {
		return []text.Edit{{From: st.from, To: end}, {From: text.LineEnd(src, end) + 1, To: st.to}}
	}
	return []text.Edit{{From: st.from, To: st.to}}
}

func (s *subject) cutStatements(all []trouble) []byte {
	file := parseShell(s.src)
	if file == nil {
		return s.cutLines(all)
	}
	top := statements(s.src, file.Stmts, nil)
	for _, t := range all {
		for _, guilty := range s.guilty(top, t) {
			s.condemn(guilty)
		}
	}
	if rest := text.SpliceFile(s.data, s.erasures(top)...); parseShell(text.Decode(rest)) != nil {
		return rest
	}
	return nil
}

// guilty returns the innermost statements on a trouble's line without which it is gone.
func (s *subject) guilty(top []*statement, t trouble) []*statement {
	cures := func(some ...*statement) bool {
		var edits []text.Edit
		for _, st := range some {
			for i, e := range st.parts(s.src) {
				if e.With = strings.Repeat("\n", strings.Count(s.src[e.From:e.To], "\n")); i == 0 {
					e.With = ":; " + e.With
				}
				edits = append(edits, e)
			}
		}
		return s.cures(text.SpliceFile(s.data, edits...), t)
	}
	const mostTried = 16
	level := s.innermost(top, t.lineIn(s.name))
	for {
		if len(level) > 1 && len(level) <= mostTried {
			if alone := slices.DeleteFunc(slices.Clone(level), func(st *statement) bool { return !cures(st) }); len(alone) > 0 {
				return alone
			}
		}
		if !slices.ContainsFunc(level, func(st *statement) bool { return st.parent != nil }) || cures(level...) {
			return level
		}
		for i, st := range level { // the act is in a condition, or in what a loop goes over
			if st.parent != nil {
				level[i] = st.parent
			}
		}
		level = slices.Compact(level)
	}
}

func (s *subject) innermost(list []*statement, line int) (found []*statement) {
	for _, st := range list {
		if s.lines.At(st.from) > line || s.lines.At(st.to-1) < line {
			continue
		}
		inner := s.innermost(st.inner, line)
		if len(inner) == 0 {
			inner = []*statement{st}
		}
		found = append(found, inner...)
	}
	return found
}

// condemn marks a statement, those beside it that only serve it, and what held nothing else.
func (s *subject) condemn(st *statement) {
	st.gone = true
	at := slices.Index(st.list, st)
	for _, i := range []int{at - 1, at + 1} {
		if i >= 0 && i < len(st.list) && !st.list[i].gone && s.serves(st.list[i], st) {
			s.condemn(st.list[i])
		}
	}
	parent := st.parent
	stays := func(other *statement) bool { return !other.gone && commandOf(other.Stmt) != "sleep" }
	if parent == nil || slices.ContainsFunc(parent.inner, stays) {
		return
	}
	// A function that is called elsewhere has to stay.
	if f, ok := parent.Cmd.(*syntax.FuncDecl); !ok || f.Name == nil || !calls(s.src[:parent.from]+s.src[parent.to:], f.Name.Value) {
		s.condemn(parent)
	}
}

func calls(src, name string) bool {
	return slices.Contains(strings.FieldsFunc(src, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"`=", r) }), name)
}

// serves reports whether a statement fetches, prepares or removes a file that another names, or gives it its address.
func (s *subject) serves(st, other *statement) bool {
	source := func(n syntax.Node) string { return s.src[n.Pos().Offset():n.End().Offset()] }
	call, ok := st.Cmd.(*syntax.CallExpr)
	code := s.src[other.from:other.to]
	switch {
	case !ok:
		return false
	case len(call.Args) == 0 && len(call.Assigns) == 1 && call.Assigns[0].Name != nil:
		name := call.Assigns[0].Name.Value
		return text.MatchAny("*://* */tmp/* *mktemp*", source(call)) &&
			(strings.Contains(code, "$"+name) || strings.Contains(code, "${"+name))
	case text.MatchAny("curl wget chmod rm", commandOf(st.Stmt)):
		return slices.ContainsFunc(call.Args[1:], func(arg *syntax.Word) bool {
			word := strings.Trim(source(arg), `"'`)
			return strings.ContainsAny(word, "/$") && word != "/dev/null" && calls(code, word)
		})
	}
	return false
}

func commandOf(stmt *syntax.Stmt) string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

func (s *subject) erasures(list []*statement) (edits []text.Edit) {
	for _, st := range list {
		if !st.gone {
			edits = append(edits, s.erasures(st.inner)...)
			continue
		}
		emptied := !slices.ContainsFunc(st.list, func(other *statement) bool { return !other.gone })
		for i, e := range st.parts(s.src) {
			switch {
			case i > 0 || !emptied || st.parent == nil || st != st.list[0]:
				e = text.Erase(s.src, e.From, e.To)
			case st.Semicolon.IsValid(): // a body may not be empty
				e.With = ":;"
			default:
				e.With = ":"
			}
			edits = append(edits, e)
		}
	}
	return edits
}

// isHollowScript reports whether a script does nothing. Only a start-up file's variables outlast it.
func isHollowScript(file *syntax.File, startUp bool) bool {
	return !slices.ContainsFunc(file.Stmts, func(stmt *syntax.Stmt) bool {
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		idle := text.MatchAny("exit return true : sleep disown", commandOf(stmt))
		return !idle && (startUp || !ok || len(call.Args) > 0 && !text.MatchAny("set cd", commandOf(stmt)))
	})
}

// setsUpShell reports whether a script defines what a person would use at a prompt.
func setsUpShell(src string) bool {
	file := parseShell(src)
	return file != nil && slices.ContainsFunc(file.Stmts, func(stmt *syntax.Stmt) bool {
		_, declares := stmt.Cmd.(*syntax.DeclClause)
		_, function := stmt.Cmd.(*syntax.FuncDecl)
		return declares || function || commandOf(stmt) == "alias"
	})
}
