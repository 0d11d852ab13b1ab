package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// redirected runs a statement's command with its input and output where the statement says.
func (s *shell) redirected(stmt *syntax.Stmt, stdin flow.Value) flow.Value {
	var write func(flow.Value)
	for _, r := range stmt.Redirs {
		fd := descriptor(r)
		if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
			stdin = s.hereDocument(r)
			continue
		}
		if sink := processSink(r.Word); sink != nil {
			write = func(v flow.Value) { s.subshell(sink.Stmts, v) }
			continue
		}
		target := s.withoutCR(s.text(r.Word))
		if r.Op == syntax.WordHdoc {
			stdin = concat(target, flow.Known("\n"))
			continue
		}
		if (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && strings.Trim(target.Text, "0123456789-") == "" {
			target = s.streams[target.Text]
		}
		if strings.HasPrefix(target.Text, "/dev/tcp/") || strings.HasPrefix(target.Text, "/dev/udp/") || len(fd) > 1 || fd > "2" {
			s.streams[fd] = target
		}
		switch {
		case fd == "0" && target.Text != "":
			stdin = s.m.Read(target)
		case fd == "1" && (r.Op == syntax.AppOut || r.Op == syntax.AppAll):
			write = func(v flow.Value) { s.m.Append(target, v) }
		case fd == "1":
			write = func(v flow.Value) {
				if target.Text != "" {
					s.m.Write(target, v)
				}
			}
		}
	}
	stdout := s.command(stmt.Cmd, stdin)
	if len(stmt.Redirs) > 0 {
		delete(s.streams, "0")
		delete(s.streams, "1")
	}
	if stmt.Cmd == nil {
		stdout = stdin // "$(< file)"
	}
	if write == nil {
		return stdout
	}
	s.at(stmt)
	write(stdout)
	return flow.Value{}
}

// descriptor returns the number of the stream that is redirected.
func descriptor(r *syntax.Redirect) string {
	switch {
	case r.N != nil:
		return r.N.Value
	case r.Op == syntax.RdrIn, r.Op == syntax.RdrInOut, r.Op == syntax.DplIn:
		return "0"
	}
	return "1"
}

// processSink returns the ">(…)" that a word consists of, if it does.
func processSink(word *syntax.Word) *syntax.ProcSubst {
	if word != nil && len(word.Parts) == 1 {
		if sink, ok := word.Parts[0].(*syntax.ProcSubst); ok && sink.Op == syntax.CmdOut {
			return sink
		}
	}
	return nil
}

func (s *shell) hereDocument(r *syntax.Redirect) flow.Value {
	if r.Hdoc == nil {
		return flow.Value{}
	}
	var body flow.Value
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		body = s.literal(r.Hdoc.Lit())
	} else {
		e := expansion{shell: s}
		e.parts(r.Hdoc.Parts, "$`\\")
		body = flow.Join(" ", e.finish()...)
	}
	if r.Op == syntax.DashHdoc {
		lines := strings.Split(body.Text, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimLeft(line, "\t")
		}
		body.Text = strings.Join(lines, "\n")
	}
	return body
}
