package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

func (s *shell) simple(cmd *syntax.CallExpr, stdin flow.Value) (stdout flow.Value) {
	s.commands++
	argv := s.fields(cmd.Args...)
	if len(argv) == 0 {
		for _, assign := range cmd.Assigns {
			s.assign(assign, stdin)
		}
		return flow.Value{}
	}
	if strings.HasPrefix(argv[0].Text, flow.Mark) && !s.m.Exists(argv[0]) {
		return flow.Value{} // no program has such a name
	}
	run := func() {
		s.at(cmd)
		stdout = s.dispatch(argv, stdin)
		for _, word := range cmd.Args {
			if sink := processSink(word); sink != nil {
				s.subshell(sink.Stmts, stdout)
			}
		}
	}
	if len(cmd.Assigns) == 0 || argv[0].Text == "read" {
		run()
		return stdout
	}
	s.m.Fork(func() {
		s.m.Host(flow.Shell, s.run)
		for _, assign := range cmd.Assigns {
			s.m.Setenv(assign.Name.Value, s.text(assign.Value))
		}
		run()
	})
	return stdout
}

func (s *shell) dispatch(argv []flow.Value, stdin flow.Value) (stdout flow.Value) {
	name, args := argv[0].Text, argv[1:]
	if f := s.functions[name]; f != nil && f.running {
		f.recurs = true
	} else if f != nil {
		stdout = s.call(f, args, stdin)
		if f.certain {
			return stdout
		}
		return either(stdout, s.m.Exec(argv, stdin))
	}
	switch name {
	case "eval":
		return s.m.Run(flow.Shell, flow.Join(" ", args...), s.args, stdin)
	case "source", ".":
		if len(args) > 0 {
			return s.m.RunFile(flow.Shell, args[0], args[1:], stdin, fact.Imported)
		}
	case "builtin", "command", "exec", "noglob":
		return s.prefixed(args, stdin)
	case "cd", "pushd", "popd":
		if name == "popd" || len(args) == 1 && args[0].Text == "-" {
			args = []flow.Value{flow.Derived()}
		}
		s.changeDir(operands(args))
	case "pwd":
		return concat(s.m.Dir(), flow.Known("\n"))
	case "read", "mapfile", "readarray":
		s.read(args, stdin)
	case "printf":
		if len(args) < 3 || args[0].Text != "-v" {
			return s.m.Exec(argv, stdin)
		}
		s.set(args[1].Text, s.m.Exec(append(argv[:1:1], args[2:]...), stdin))
	case "set":
		if len(args) == 0 {
			return flow.Environ()
		}
		if args[0].Text == "--" {
			s.args = args[1:]
		}
	case "shift":
		count, err := strconv.Atoi(flow.Join("", args...).Text)
		if err != nil || count < 0 {
			count = 1
		}
		s.args = s.args[min(count, len(s.args)):]
	case "trap":
		if handler := operands(args); len(handler) > 1 {
			// It runs later, when its variables are set.
			args := s.args
			run := func() { s.m.Run(flow.Shell, handler[0], args, flow.Value{}) }
			if s.m.Doubting(true, run); s.m.Sure() {
				s.traps = append(s.traps, s.m.Later(run))
			}
		}
	case "alias":
		s.alias(args)
	case "[", "test":
		s.m.Test(args...)
	case "exit", "return", "break", "continue", ":", "true", "false", "unset", "wait", "shopt", "umask", "getopts", "disown", "hash", "ulimit":
	default:
		s.m.Supposing(s.widest > 1, func() { stdout = s.m.Exec(argv, stdin) })
	}
	return stdout
}

// operands drops the options in front of a builtin's arguments.
func operands(args []flow.Value) []flow.Value {
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		args = args[1:]
	}
	return args
}

func (s *shell) prefixed(args []flow.Value, stdin flow.Value) flow.Value {
	if len(args) > 1 && strings.EqualFold(args[0].Text, "-v") {
		return args[1].With("/usr/bin/" + args[1].Text + "\n")
	}
	if len(args) > 2 && args[0].Text == "-a" {
		args = args[2:]
	}
	if args = operands(args); len(args) == 0 {
		return flow.Value{}
	}
	if s.functions[args[0].Text] != nil {
		return s.m.Exec(args, stdin)
	}
	return s.dispatch(args, stdin)
}

func (s *shell) changeDir(dirs []flow.Value) {
	if len(dirs) == 0 {
		dirs = flow.KnownAll(flow.HomeDir)
	}
	s.m.Chdir(dirs[0])
}

func (s *shell) read(args []flow.Value, stdin flow.Value) {
	lines := []flow.Value{flow.Derived(stdin)}
	if stdin.Text != "" && !stdin.IsUnknown() {
		lines = nil
		for line := range strings.SplitSeq(strings.TrimSpace(stdin.Text), "\n") {
			if len(lines) <= maxOthers {
				lines = append(lines, stdin.With(line))
			}
		}
	}
	for _, name := range append(slices.Clip(args), flow.Known("REPLY")) {
		if syntax.ValidName(name.Text) {
			s.m.Define(name.Text, lines[0])
			s.others[name.Text], s.arrays[name.Text] = lines[1:], nil
			if stdin.HoldsSettings() && len(args) > 1 && name.Text == args[len(args)-2].Text { // the name, and next its value
				lines = []flow.Value{flow.Select(stdin, flow.SomeSecret)}
			}
		}
	}
}

// alias walks an alias's text as a function of that name.
func (s *shell) alias(args []flow.Value) {
	for _, arg := range args {
		name, text, _ := strings.Cut(arg.Text, "=")
		if !s.m.Spend(8 * len(text)) {
			return
		}
		if a := new(program).parseDialect("{ "+text+` "$@"`+"\n}", syntax.LangBash); a.err == nil && len(a.stmts) == 1 && text != "" {
			s.functions[name] = &function{body: a.stmts[0], code: flow.Code{Language: flow.Shell}}
			s.pending = append(s.pending, s.functions[name])
		}
	}
}
