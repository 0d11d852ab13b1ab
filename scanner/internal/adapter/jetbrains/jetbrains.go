// Package jetbrains reads what a project has a JetBrains IDE start.
package jetbrains

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
)

// Adapter describes the JetBrains IDEs.
var Adapter = adapter.Adapter{Tool: "jetbrains", Title: "JetBrains IDEs", Files: adapter.Files{
	".idea/watcherTasks.xml": adapter.Document("XML", parse, watchers),
	".idea/startup.xml":      adapter.Whole("start-up tasks"),
	"{.idea/workspace,.idea/runConfigurations/*,.run/*}.xml": adapter.Passive(adapter.Document("XML", parse, configurations)),
}}

func watchers(f *adapter.File, root *doc.Node) {
	root.Walk(func(n *doc.Node) {
		if program := n.Get("program").Text(); n.Key == "TaskOptions" && program != "" {
			f.Command(n, "file watcher "+n.Get("name").Text(), program+" "+n.Get("arguments").Text())
		}
	})
}

// configurations records the run configurations that are shell commands, and any that a start-up task names.
func configurations(f *adapter.File, root *doc.Node) {
	startup := startupTasks(root)
	if readings, _ := parse(f.Peek(f.InDir(".idea/startup.xml"))); len(readings) > 0 { // the IDE starts nothing from a broken one
		startup = append(startup, startupTasks(readings[0].Root)...)
	}
	root.Walk(func(n *doc.Node) {
		if n.Key != "configuration" || n.Get("type") == nil {
			return
		}
		name := n.Get("name").Text()
		switch line := commandLine(n); {
		case slices.Contains(startup, name):
			f.Command(n, "start-up task "+name, line).Add(fact.Task, fact.Startup)
		case line != "" && n.Get("type").Equals("ShConfigurationType") && n.Get("temporary") == nil:
			f.Command(n, "run configuration "+name, line).When(fact.Manual).Add(fact.Task)
		}
	})
}

func startupTasks(root *doc.Node) (names []string) {
	root.Walk(func(n *doc.Node) {
		if strings.HasPrefix(n.Get("name").Text(), "ProjectStartup") {
			for _, task := range n.Get("configurations").Members() {
				names = append(names, task.Get("name").Text())
			}
		}
	})
	return names
}

func commandLine(n *doc.Node) string {
	value := func(keys ...string) string { return n.Get(keys...).Text() }
	switch {
	case value("SCRIPT_TEXT") != "" && !n.Get("EXECUTE_SCRIPT_FILE").True():
		return value("SCRIPT_TEXT")
	case value("SCRIPT_PATH") != "":
		return strings.Join([]string{value("INTERPRETER_PATH"), value("INTERPRETER_OPTIONS"), value("SCRIPT_PATH"), value("SCRIPT_OPTIONS")}, " ")
	case value("SCRIPT_NAME") != "":
		return "python " + value("SCRIPT_NAME") + " " + value("PARAMETERS")
	case value("path-to-js-file") != "":
		return "node " + value("node-parameters") + " " + value("path-to-js-file")
	case n.Get("package-json") != nil:
		return "npm " + value("command", "value") + " " + value("scripts", "script", "value")
	}
	return ""
}

// parse reads XML as maps of attributes and elements. An option is a member by its name.
func parse(src string) ([]doc.Reading, error) {
	if err := doc.Bounded(src); err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(strings.NewReader(src))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // the text is decoded already
	open := []*doc.Node{{Kind: doc.Map}}
	for len(open) <= doc.MaxDepth {
		offset, parent := int(decoder.InputOffset()), open[len(open)-1]
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return []doc.Reading{{Root: open[0]}}, nil
		}
		if err != nil {
			line, _ := decoder.InputPos()
			return nil, &doc.SyntaxError{Line: line, Msg: err.Error()}
		}
		switch token := token.(type) {
		case xml.StartElement:
			n := element(token, offset)
			n.Parent, parent.Children, open = parent, append(parent.Children, n), append(open, n)
		case xml.EndElement:
			open = open[:len(open)-1]
		}
	}
	return nil, doc.ErrLimit
}

func element(start xml.StartElement, offset int) *doc.Node {
	n := &doc.Node{Kind: doc.Map, Key: start.Name.Local, Offset: offset}
	for _, attr := range start.Attr {
		value := strings.NewReplacer("$PROJECT_DIR$", "${PROJECT_DIR}", "$ProjectFileDir$", "${PROJECT_DIR}", "$USER_HOME$", "${HOME}").Replace(attr.Value)
		n.Children = append(n.Children, &doc.Node{Kind: doc.String, Key: attr.Name.Local, Value: value, Offset: offset, Parent: n})
	}
	if n.Key == "option" && n.Get("value") != nil {
		return &doc.Node{Kind: doc.String, Key: n.Get("name").Text(), Value: n.Get("value").Value, Offset: offset}
	}
	return n
}
