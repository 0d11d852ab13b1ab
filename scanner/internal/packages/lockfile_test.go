package packages

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/readset"
	"github.com/doorseal/doorseal/internal/state"
	"github.com/doorseal/doorseal/scanner/source"
)

func everything(Package) bool { return true }

func describe(packages []Package) (all string) {
	for _, p := range packages {
		all += strings.TrimSpace(fmt.Sprintf("%s:%d %s %s", p.Path, p.Line, p.Name, p.Version)) + "\n"
	}
	return all
}

func treeOf(name, content string) *source.Tree {
	return &source.Tree{Project: fstest.MapFS{name: {Data: []byte(content)}}}
}

func TestFormats(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/lockfiles.txtar")
	if err != nil {
		t.Fatal(err)
	}
	marker := regexp.MustCompile(`(?m)^ ([<=>]{7})`)
	for saved, save := range map[string]func(string) string{
		"plainly":    func(s string) string { return s },
		"untidily":   func(s string) string { return strings.ReplaceAll(s, "\n", " \t\r") },
		"on Windows": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	} {
		files := fstest.MapFS{}
		for _, f := range archive.Files {
			files[f.Name] = &fstest.MapFile{Data: []byte(save(marker.ReplaceAllString(string(f.Data), "$1")))}
		}
		reader := &Reader{Tree: source.FromFS(files), Keep: everything}
		for i, f := range archive.Files {
			if f.Name != "want" {
				continue
			}
			name := archive.Files[i-1].Name
			if got := reader.Lockfile(name); got.Err != nil || describe(got.Packages) != string(f.Data) {
				t.Errorf("%s, saved %s: %v\n%swant\n%s", name, saved, got.Err, describe(got.Packages), f.Data)
			}
		}
	}
}

func TestWhatABrokenLockfileNamesIsFound(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"package-lock.json", `{"packages": {"node_modules/x/node_modules/@s/bad": {"version": "1.2.3", "dev": "yes"}}}`, "@s/bad 1.2.3"},
		{"package-lock.json", `{"dependencies": {"panics": {"version": "npm:b"}, "bad": {"version": "1.2.3"}}}`, "bad 1.2.3"},
		{"package-lock.json", `{"packages": {"": {"dependencies": {"bad": "^1.2.3", "other": "1.2.3", "@s/bad": ">= 1.2.3"`, ""},
		{"yarn.lock", "\"@s/bad@^1.0.0\", \"@s/bad@1.x\":\n    version \"1.2.3\"\n# bad 1.0.0\n", "@s/bad 1.2.3"},
		{"pnpm-lock.yaml", "packages: [\n  /@s/bad/1.2.3_abcdef:\n", "@s/bad 1.2.3"},
		{"pnpm-lock.yaml", "packages: [\n  'bad@1.2.3':\n", "bad 1.2.3"},
		{"bun.lock", `{"packages": {"alias": ["@s/bad@1.2.3", ""`, "@s/bad 1.2.3"},
		{"uv.lock", "[[package]]\nname = \"bad\"\nversion = \"1.2\"\n[[", "bad 1.2"},
		{"go.mod", "novel directive\nrequire code.example/bad v1.2.3\n", "code.example/bad v1.2.3"},
	} {
		keep := func(p Package) bool { return strings.HasSuffix(p.Name, "bad") }
		listing := (&Reader{Tree: treeOf(c.name, c.content), Keep: keep}).Lockfile(c.name)
		if _, got, _ := strings.Cut(strings.TrimSpace(describe(listing.Packages)), " "); listing.Err == nil || got != c.want {
			t.Errorf("%s: got %q, and %v", c.content, got, listing.Err)
		}
	}
}

func TestRunningOutOfTimeLeavesNoReadSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := treeOf("requirements.txt", "slow==1.0")
		tree.Internal.Recorder = &readset.Recorder{}
		slowly := func(Package) bool { time.Sleep(2 * timeLimit); return false }
		listing := (&Reader{Tree: tree, Keep: slowly}).Lockfile("requirements.txt")
		if _, ok := tree.Internal.Recorder.Set(); ok || !errors.Is(listing.Err, doc.ErrLimit) {
			t.Errorf("read set %v, after %v", ok, listing.Err)
		}
		time.Sleep(2 * timeLimit) // for the extractor to end
	})
}

// largeLockfile has the package "pN" on line 3N+2.
func largeLockfile(packages int) string {
	var b strings.Builder
	b.WriteString("{\"packages\": {\n")
	for i := range packages {
		fmt.Fprintf(&b, "\"node_modules/p%d\": {\n\"version\": \"1.0.0\", \"integrity\": %q\n},\n", i, strings.Repeat("A", 400))
	}
	return b.String() + `"": {}}}`
}

func TestEveryBatchKeepsItsLines(t *testing.T) {
	got := (&Reader{Tree: treeOf("package-lock.json", largeLockfile(200)), Keep: everything}).Lockfile("package-lock.json")
	if got.Err != nil || len(got.Packages) != 200 {
		t.Fatalf("%d packages, %v", len(got.Packages), got.Err)
	}
	for _, p := range got.Packages {
		if want := fmt.Sprintf("p%d", (p.Line-2)/3); p.Name != want || !strings.Contains(p.Excerpt, want) {
			t.Errorf("%s is on line %d: %s", p.Name, p.Line, p.Excerpt)
		}
	}
}

func TestPnpmIsReadInBatches(t *testing.T) {
	const count = 3000
	for _, indent := range []string{" ", "  ", "    "} {
		content := "lockfileVersion: '9.0'\n\nimporters:\n  .: {}\n\npackages:\n"
		for i := range count {
			content += fmt.Sprintf("%[1]salias%[2]d@0.0.1:\n%[1]s name: p%[2]d\n%[1]s version: 1.0.0\n", indent, i)
		}
		content += "snapshots:\n  p0@1.0.0: {}\n"
		pieces, _ := yamlDocuments(content)
		for _, p := range pieces {
			if len(p.text) > 2*batchSize {
				t.Fatalf("a piece has %d bytes", len(p.text))
			}
		}
		got := (&Reader{Tree: treeOf("pnpm-lock.yaml", content), Keep: everything}).Lockfile("pnpm-lock.yaml")
		if got.Err != nil || len(got.Packages) != count {
			t.Fatalf("got %d packages, and %v", len(got.Packages), got.Err)
		}
		for _, p := range got.Packages {
			if p.Name != fmt.Sprint("p", (p.Line-7)/3) || (p.Line-7)%3 != 0 {
				t.Fatalf("%s is on line %d", p.Name, p.Line)
			}
		}
	}
}

func TestNoLayoutHidesAPackageOfPnpm(t *testing.T) {
	const head = "lockfileVersion: '9.0'\n"
	for _, content := range []string{
		head + "\"packages\":\n  bad@1.2.3: {}\n",
		head + "packages: {bad@1.2.3: {}}\n",
		head + "<<: {packages: {bad@1.2.3: {}}}\n",
		head + "other: &a\n  bad@1.2.3: {}\npackages:\n  <<: *a\n",
		head + "packages:\n  a@1.0.0:\n    x: \"\nsnapshots:\n\"\n  bad@1.2.3: {}\n",
		"packages:\n  bad@1.2.3: {}\n" + head,
		" " + head + " packages:\n  bad@1.2.3: {}\n",
	} {
		got := (&Reader{Tree: treeOf("pnpm-lock.yaml", content), Keep: everything}).Lockfile("pnpm-lock.yaml")
		if !strings.Contains(describe(got.Packages), "bad 1.2.3") {
			t.Errorf("%q: got %s", content, describe(got.Packages))
		}
	}
}

func TestMemo(t *testing.T) {
	cache, content := state.Cache{Dir: t.TempDir()}, largeLockfile(200)
	for _, step := range []struct {
		why, content, basis string
		failed, parsed      bool
	}{
		{"a look-up fails", content, "a", true, true},
		{"the first whole answer", content, "a", false, true},
		{"nothing changed", content, "a", false, false},
		{"other advisories", content, "b", false, true},
		{"other content of the same size", strings.Replace(content, "p100", "q100", 1), "a", false, true},
	} {
		parsed := false
		reader := &Reader{
			Tree: treeOf("package-lock.json", step.content), Keep: func(p Package) bool { parsed = true; return p.Name == "p7" },
			Cache: cache, Basis: func() string { return step.basis }, Failed: func() bool { return step.failed },
		}
		if got := describe(reader.Lockfile("package-lock.json").Packages); got != "package-lock.json:23 p7 1.0.0\n" || parsed != step.parsed {
			t.Errorf("%s: parsed %v, got %q", step.why, parsed, got)
		}
	}
}

func TestLimits(t *testing.T) {
	for name, content := range map[string]string{
		"Cargo.lock":       "a = " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000),
		"uv.lock":          "a = " + strings.Repeat("{a=", 1000) + "1" + strings.Repeat("}", 1000),
		"bun.lock":         strings.Repeat("[", 5_000_000),
		"yarn.lock":        "# " + strings.Repeat("a", 70_000) + "\nb@1:\n  version \"1.0.0\"\n",
		"requirements.txt": strings.Repeat("\\\n", 300_000),
	} {
		if got := (&Reader{Tree: treeOf(name, content), Keep: everything}).Lockfile(name); !errors.Is(got.Err, doc.ErrLimit) {
			t.Errorf("%s: %v", name, got.Err)
		}
	}
}

func TestNothingOutsideTheProjectIsRead(t *testing.T) {
	dir := t.TempDir()
	project, outside := filepath.Join(dir, "project"), filepath.Join(dir, "outside.txt")
	if err := errors.Join(os.Mkdir(project, 0o700), os.WriteFile(outside, []byte("secret==1.0\n"), 0o600),
		os.WriteFile(filepath.Join(project, "requirements.txt"), []byte("-r ../outside.txt\ninside==1.0\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"requirements.txt": "requirements.txt:2 inside 1.0\n"}
	if os.Symlink(outside, filepath.Join(project, "constraints.txt")) == nil { // Windows may refuse
		want["constraints.txt"] = ""
	}
	tree, err := source.Open(project)
	if err != nil {
		t.Fatal(err)
	}
	for name, packages := range want {
		if got := (&Reader{Tree: tree, Keep: everything}).Lockfile(name); !errors.Is(got.Err, source.ErrLeavesTree) || describe(got.Packages) != packages {
			t.Errorf("%s: %v\n%s", name, got.Err, describe(got.Packages))
		}
	}
}

func BenchmarkLockfile(b *testing.B) {
	tree := treeOf("package-lock.json", largeLockfile(2000))
	for name, cache := range map[string]state.Cache{"parsed": {}, "remembered": {Dir: b.TempDir()}} {
		b.Run(name, func(b *testing.B) {
			reader := &Reader{Tree: tree, Keep: func(Package) bool { return false }, Cache: cache, Basis: func() string { return "" }, Failed: func() bool { return false }}
			for b.Loop() {
				reader.Lockfile("package-lock.json")
			}
		})
	}
}

func TestBunsBinaryLockfile(t *testing.T) {
	content := lockbStart + "\x02\x00\x00\x00\xff\xfe\r" +
		"left-padhttps://registry.example/left-pad/-/left-pad-1.3.0.tgz^2.0.0https://registry.example/npm/@s/a-1/-/a-1-2.0.0-rc.1.tgz\x00"
	got := (&Reader{Tree: treeOf("bun.lockb", content), Keep: everything}).Lockfile("bun.lockb")
	if want := "bun.lockb:2 @s/a-1 2.0.0-rc.1\nbun.lockb:1 left-pad 1.3.0\n"; got.Err != nil || describe(got.Packages) != want {
		t.Errorf("%v\n%s", got.Err, describe(got.Packages))
	}
}
