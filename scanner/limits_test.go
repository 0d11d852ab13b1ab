package scanner

import (
	"archive/zip"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

type files map[string]string

func (all files) scan() []fact.Fact {
	project := fstest.MapFS{}
	for name, content := range all {
		project[name] = &fstest.MapFile{Data: []byte(content)}
	}
	result, _ := Scan(source.FromFS(project), Options{NoIndicators: true, Internal: InternalOptions{Advisories: &advisory.Index{}}}) // only advisories fail
	return result.Facts
}

// limitsPassed returns what the facts say of limits.
func limitsPassed(facts []fact.Fact) (all []string) {
	for _, f := range facts {
		if f.Kind == fact.Problem && f.Name == fact.PastLimit {
			all = append(all, f.Value)
		}
		for _, c := range f.Capabilities {
			if flow.IsPastLimit(c) {
				all = append(all, c.Attrs[fact.AttrWhy])
			}
		}
	}
	return all
}

// numbered repeats a format, whose "%d" counts from 0.
func numbered(format string, times int) string {
	var b strings.Builder
	for i := range times {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

const settings = ".claude/settings.json"

func hooks(commands ...string) string {
	var list strings.Builder
	for _, command := range commands {
		fmt.Fprintf(&list, `{"type": "command", "command": %q},`, command)
	}
	return `{"hooks": {"Stop": [{"hooks": [` + list.String() + `]}]}}`
}

// spendsSteps takes a few million steps in little time, by writing a long value again and again.
var spendsSteps = "a=b;" + strings.Repeat("a=$a$a;", 19) + strings.Repeat(`echo "$a" >f;`, 150)

func TestPastALimitIsNeverAPass(t *testing.T) {
	repeat := strings.Repeat
	script := func(command, content string) func() files {
		return func() files {
			return files{settings: hooks(command), command[strings.LastIndex(command, " ")+1:]: content}
		}
	}
	file := func(name, content string) func() files { return func() files { return files{name: content} } }
	for name, c := range map[string]struct {
		files func() files
		want  string
	}{
		"JSON values":        {file(settings, "["+repeat("1,", 1_100_000)), "too many values"},
		"YAML tokens":        {file(".aider.conf.yml", repeat("[]", 800_000)), "too many values"},
		"TOML tokens":        {file(".codex/config.toml", repeat("[]", 800_000)), "too many values"},
		"INI tokens":         {file(".npmrc", repeat("[]", 800_000)), "too many values"},
		"dotenv tokens":      {file(".env", repeat("[]", 800_000)), "too many values"},
		"XML tokens":         {file(".idea/workspace.xml", repeat("<>", 800_000)), "too many values"},
		"YAML documents":     {file(".aider.conf.yml", repeat("---\na: 1\n", 101)), "100 documents"},
		"entries":            {file("AGENTS.md", numbered("@a%d ", 20_001)), "20,000 entries"},
		"settings":           {file(settings, `{"a": "`+repeat("a", 20<<20)+`"}`), "20 MB of settings"},
		"text for a model":   {file("AGENTS.md", repeat("\n", 4<<20)+"a"), "4 MiB of text"},
		"a script's size":    {script("sh a.sh", repeat("\n", 32<<20+1)), "32 MiB of code"},
		"shell tokens":       {script("sh a.sh", repeat("()", 510_000)), "too much code"},
		"PowerShell tokens":  {script("pwsh a.ps1", repeat("()", 510_000)), "too much code"},
		"JavaScript tokens":  {script("node a.js", repeat("()", 3_100_000)), "too much code"},
		"a command's tokens": {file(settings, hooks(repeat("()", 510_000))), "too much code"},
		"nested Ruby":        {script("ruby a.rb", ")\n"+repeat("(", 2000)), "too deeply"},
		"nested Perl":        {script("perl a.pl", repeat("(", 2000)), "too deeply"},
		"nested wrappers":    {file(settings, hooks(repeat("nohup ", 201)+"a")), "200 deep"},
		"errors in fish":     {script("fish a.fish", repeat(")\n", 10_000)), "too many syntax errors"},
		"steps":              {script("sh a.sh", repeat(spendsSteps, 5)), "too many steps"},
		"steps in a quote":   {script("lua a.lua", repeat(fmt.Sprintf("exec(%q)\n", spendsSteps), 5)), "too many steps"},
		"a skimmed script":   {file("setup.py", repeat("(", 2000)+"b64decode"), "too deeply"},
		"hops": {func() files {
			chain := files{settings: hooks("sh 0.sh")}
			for i := range 33 {
				chain[fmt.Sprint(i, ".sh")] = fmt.Sprint("sh ", i+1, ".sh")
			}
			return chain
		}, "32 files away"},
		"a pattern": {func() files {
			many := files{settings: hooks("sh scripts/$A.sh")}
			for i := range 201 {
				many[fmt.Sprint("scripts/", i, ".sh")] = ""
			}
			return many
		}, "200 files"},
		"an archive": {func() files {
			var archive strings.Builder
			writer := zip.NewWriter(&archive)
			member, _ := writer.Create("manifest.json")
			if _, err := member.Write(make([]byte, 16<<20+1)); err != nil || writer.Close() != nil {
				t.Fatal(err)
			}
			return files{"a.mcpb": archive.String()}
		}, "16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := limitsPassed(c.files().scan()); !strings.Contains(strings.Join(got, "\n"), c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAFilesCommandsShareTheirStepsOnAnyNumberOfCores(t *testing.T) {
	project := files{"a.sh": spendsSteps, settings: hooks(strings.Split(numbered("sh a.sh %d\n", 8), "\n")[:8]...), "b/" + settings: hooks("sh ../a.sh")}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := project.scan()
	if n := len(limitsPassed(alone)); n == 0 || n >= 8 {
		t.Errorf("%d of 8 commands ran out of steps", n)
	}
	if other := slices.DeleteFunc(slices.Clone(alone), func(f fact.Fact) bool { return f.Dir != "b" }); len(other) == 0 || limitsPassed(other) != nil {
		t.Errorf("another file's command has %+v", other)
	}
	runtime.GOMAXPROCS(8)
	if together := project.scan(); !reflect.DeepEqual(alone, together) {
		t.Errorf("on one core %q, on eight %q", limitsPassed(alone), limitsPassed(together))
	}
}

func TestAFaultInAnAdapterIsAProblem(t *testing.T) {
	file := adapter.File{Tree: &source.Tree{}, Path: "a"}
	if got := file.ReadText(func(*adapter.File) { panic("a slip") }).Entries; len(got) != 1 || got[0].Value != adapter.Faulted+"a slip" || !got[0].Has(fact.Fault) {
		t.Errorf("got %+v", got)
	}
}
