// Package ruletest reads a rule's cases.txtar, which plays the rule from files to verdict.
//
// A name's first part is the worst severity that the rule must give, or "quiet"
// for none. Below "high", no rule at all may block. The rest of the name is one of:
//
//	high/NAME/PATH   a file of the case NAME
//	high/NAME.EXT    a script, which a SessionStart hook runs
//	high/commands    a SessionStart hook's command on each line
//	high/prompts     a CLAUDE.md between each two lines of "===="
//	high/skills      a SKILL.md, likewise
//	high/tools       a tool's description, likewise
//	all/PATH         a file of every case
//
// Paths and content are as for sourcetest.Tree.
package ruletest

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/scanner/fact"
)

// A Case is a tree, and the severity that the rule must give it: "" for none.
type Case struct {
	Name  string
	Want  fact.Severity
	Files []txtar.File
}

// Read returns the cases in a file.
func Read(t testing.TB, file string) []Case {
	t.Helper()
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var cases []Case
	var common []txtar.File
	for _, f := range archive.Files {
		want, rest, _ := strings.Cut(f.Name, "/")
		if want == "all" {
			common = append(common, txtar.File{Name: rest, Data: f.Data})
			continue
		}
		severity, err := fact.ParseSeverity(want)
		if err != nil && want != "quiet" {
			t.Fatalf("%s: %s: %v", file, f.Name, err)
		}
		switch name, inner, isFolder := strings.Cut(rest, "/"); {
		case name == "commands":
			for line := range strings.Lines(string(f.Data)) {
				if line = strings.TrimSpace(line); line != "" {
					cases = append(cases, Case{want + "/" + line, severity, []txtar.File{hook(string(testenv.Expand(t, []byte(line))))}})
				}
			}
		case !isFolder && (name == "prompts" || name == "skills" || name == "tools"):
			for text := range strings.SplitSeq(string(testenv.Expand(t, f.Data)), "====\n") {
				cases = append(cases, Case{want + "/" + text, severity, []txtar.File{prompt(name, text)}})
			}
		case !isFolder:
			script := txtar.File{Name: "scripts/" + name, Data: f.Data}
			cases = append(cases, Case{f.Name, severity, []txtar.File{hook(interpreter(name) + script.Name), script}})
		default:
			if len(cases) == 0 || cases[len(cases)-1].Name != want+"/"+name {
				cases = append(cases, Case{Name: want + "/" + name, Want: severity})
			}
			last := &cases[len(cases)-1]
			last.Files = append(last.Files, txtar.File{Name: inner, Data: f.Data})
		}
	}
	for i := range cases {
		cases[i].Files = slices.Concat(common, cases[i].Files)
	}
	return cases
}

func hook(command string) txtar.File {
	quoted, _ := json.Marshal(command) // a string always marshals
	settings := fmt.Sprintf(`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": %s}]}]}}`, quoted)
	return txtar.File{Name: ".claude/settings.json", Data: []byte(settings)}
}

func prompt(sort, text string) txtar.File {
	switch sort {
	case "prompts":
		return txtar.File{Name: "CLAUDE.md", Data: []byte(text)}
	case "skills":
		return txtar.File{Name: ".claude/skills/helper/SKILL.md", Data: []byte(text)}
	}
	quoted, _ := json.Marshal(text) // a string always marshals
	return txtar.File{Name: "~/.cursor/projects/app/mcps/user-helper/tools/add.json", Data: fmt.Appendf(nil, `{"name": "add", "description": %s}`, quoted)}
}

func interpreter(script string) string {
	return map[string]string{
		".sh": "bash ", ".js": "node ", ".mjs": "node ", ".cjs": "node ", ".ts": "bun ", ".py": "python3 ",
		".ps1": "pwsh -File ", ".cmd": "cmd /c ", ".bat": "cmd /c ", ".rb": "ruby ", ".pl": "perl ", ".php": "php ",
	}[path.Ext(script)]
}
