// Package mise reads the config of mise.
package mise

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// Adapter describes mise.
var Adapter = adapter.Adapter{Tool: "mise", Title: "mise", Files: adapter.Files{
	"{,.,.config/}mise{,.*}.toml":                                          read,
	"{mise,.mise,.config/mise,~/.config/mise}/{config{,.*},conf.d/*}.toml": read,
}}

var read = adapter.TOML(config)

func config(f *adapter.File, root *doc.Node) {
	for _, hook := range root.Get("hooks").Members() {
		for _, e := range commands(f, hook, "mise "+hook.Key+" hook") {
			if hook.Key == "enter" || hook.Key == "cd" {
				e.Add(fact.Startup)
			}
		}
	}
	commands(f, root.Get("watch_files"), "mise file watcher")
	for _, tool := range root.Get("tools").Members() {
		for _, version := range tool.Items() {
			for _, e := range commands(f, version.Get("postinstall"), "mise install of "+tool.Key) {
				e.When(fact.Install)
			}
		}
	}
	for _, env := range root.Get("env").Items() {
		environment(f, env)
	}
	for _, member := range root.Members() {
		if member.Key != "tasks" {
			member.Walk(func(n *doc.Node) { templateCommands(f, n) })
		}
	}
	for _, task := range root.Get("tasks").Members() {
		for _, e := range commands(f, task, "mise task "+task.Key) {
			e.AsRoutine(fact.Manual)
		}
	}
}

// commands records a command, a table that holds one, or a list of either.
func commands(f *adapter.File, n *doc.Node, trigger string) (entries []*adapter.Entry) {
	for _, item := range n.Items() {
		if item.Is(doc.String) {
			e := f.Command(item, trigger, item.Value)
			e.Run.Code = render(item.Value)
			entries = append(entries, e)
		}
		for _, key := range []string{"run", "script", "scripts"} {
			for _, e := range commands(f, item.Get(key), trigger) {
				if shell, _, _ := strings.Cut(item.Get("shell").Text(), " "); flow.Interpreter(shell) != "" {
					e.Run.Language = flow.Interpreter(shell)
				}
				entries = append(entries, e.Under(item.Get("shell"), item.Get("env"), item.Get("dir"), item.Get("patterns"), item.Get("depends")))
			}
		}
		// A hook may name a task, which then runs as the hook does.
		if name := item.Get("task").Text(); name != "" && !strings.HasPrefix(n.Path(), "tasks") {
			root := n
			for root.Parent != nil {
				root = root.Parent
			}
			entries = append(entries, commands(f, root.Get("tasks", name), trigger)...)
		}
	}
	return entries
}

func environment(f *adapter.File, env *doc.Node) {
	for _, variable := range env.Members() {
		if variable.Key != "_" && variable.Key != "mise" {
			if value := cmp.Or(variable.Get("value"), variable); value.Is(doc.String) {
				f.Variable(&doc.Node{Kind: doc.String, Key: variable.Key, Value: render(value.Value), Offset: variable.Offset})
			}
			continue
		}
		for _, script := range variable.Get("source").Items() {
			name := render(cmp.Or(script.First("path", "value"), script).Text())
			f.Command(script, "entering the folder", `. "`+name+`"`).Add(fact.Startup)
		}
		for _, key := range []string{"path", "file"} {
			if n := variable.Get(key); n != nil {
				adapter.Setting(f, n)
			}
		}
	}
}

// templateCommands records each exec(command=…), which runs when the config is loaded.
func templateCommands(f *adapter.File, n *doc.Node) {
	if !strings.Contains(n.Value, "{{") && !strings.Contains(n.Value, "{%") {
		return
	}
	for rest := n.Value; ; {
		call := execCall().FindStringIndex(rest)
		if call == nil {
			return
		}
		line, length := concatenation(rest[call[1]:])
		if rest = rest[call[1]:]; line != "" {
			f.Command(n, "mise template", line).Cover(rest[1:max(1, length-1)]).Add(fact.Startup)
		}
	}
}

var (
	execCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)exec\s*\(.*?command\s*=\s*`) })
	// operand is a string of Tera, which has no escapes, or a name or a number. After it may come the "~" that joins the next.
	operand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(?:('[^']*'|\"[^\"]*\"|`[^`]*`)|([\\w.]+(?:\\([^()]*\\)|\\[[^][]*\\])?))(\\s*~\\s*)?")
	})
)

// concatenation returns the shell code that the expression at the start of s makes, and the expression's length.
func concatenation(s string) (code string, length int) {
	var b strings.Builder
	for more := true; more; {
		found := operand().FindStringSubmatch(s[length:])
		if found == nil {
			break
		}
		if literal := found[1]; literal != "" {
			b.WriteString(literal[1 : len(literal)-1])
		} else {
			b.WriteString(variableFor(found[2]))
		}
		length, more = length+len(found[0]), found[3] != ""
	}
	return b.String(), length
}

// variableFor returns the shell variable that stands for an expression.
func variableFor(expression string) string {
	if expression == "config_root" || expression == "cwd" {
		return "${PWD}"
	}
	if variable, ok := strings.CutPrefix(expression, "env."); ok && !strings.ContainsAny(variable, " |") {
		return "${" + variable + "}"
	}
	return "${template}"
}

// render puts shell variables in place of templates.
func render(s string) string {
	var b strings.Builder
	for {
		before, rest, _ := strings.Cut(s, "{{")
		expression, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return b.String() + s
		}
		b.WriteString(before + variableFor(strings.TrimSpace(expression)))
		s = after
	}
}
