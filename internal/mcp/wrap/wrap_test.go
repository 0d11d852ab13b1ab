package wrap

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/docedit"
	"github.com/doorseal/doorseal/internal/stub"
	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/scanner/source"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func project(t *testing.T, archive *txtar.Archive) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func contents(dir string, archive *txtar.Archive) string {
	var now txtar.Archive
	for _, f := range archive.Files {
		now.Files = append(now.Files, txtar.File{Name: f.Name, Data: append(must(os.ReadFile(filepath.Join(dir, f.Name))), "(end)"...)})
	}
	return string(txtar.Format(&now))
}

// meaning lists what a scan finds, but for lines and quotations.
func meaning(dir string) (facts []string) {
	for _, f := range scan(must(source.Open(dir))).Facts {
		line := fmt.Sprintln(f.ID, f.Name, f.Value, f.Digest, f.Marks, f.Traits, f.Attrs)
		for _, c := range f.Capabilities {
			line += fmt.Sprintln(c.Name, c.Target, c.Traits)
		}
		facts = append(facts, line)
	}
	slices.Sort(facts)
	return facts
}

func TestWrappedText(t *testing.T) {
	archive := must(txtar.ParseFile("testdata/plain.txtar"))
	dir := project(t, archive)
	var got strings.Builder
	for _, server := range must(Wrap(must(source.Open(dir)), stub.Program, nil)) {
		if server.Left != nil {
			fmt.Fprintf(&got, "%s: %v\n", server.Name, server.Left)
		}
	}
	got.WriteString(strings.ReplaceAll(contents(dir, archive), "(end)\n", ""))
	testenv.Golden(t, "testdata/wrapped.txtar", got.String())
}

func TestRoundTrip(t *testing.T) {
	for name, save := range map[string]func([]byte) []byte{
		"as it is":         bytes.Clone,
		"CRLF":             func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n")) },
		"mixed line ends":  func(b []byte) []byte { return bytes.Replace(b, []byte("\n"), []byte("\r\n"), 9) },
		"byte-order mark":  func(b []byte) []byte { return append([]byte("\ufeff"), b...) },
		"no last line end": bytes.TrimSpace,
	} {
		t.Run(name, func(t *testing.T) {
			archive := must(txtar.ParseFile("testdata/plain.txtar"))
			for i, f := range archive.Files {
				archive.Files[i].Data = save(f.Data)
			}
			dir := project(t, archive)
			plain, facts := contents(dir, archive), meaning(dir)
			for _, server := range must(Wrap(must(source.Open(dir)), stub.Program, nil)) {
				if server.Changed == strings.HasPrefix(server.Name, "no-") {
					t.Errorf("%s in %s: changed is %t: %v", server.Name, server.Path, server.Changed, server.Left)
				}
			}
			wrapped := contents(dir, archive)
			if now := meaning(dir); !slices.Equal(now, facts) {
				t.Errorf("the facts were\n%s\nand are\n%s", facts, now)
			}
			if name == "CRLF" && strings.Count(wrapped, "\n")-strings.Count(wrapped, "\r\n") != 2*len(archive.Files) {
				t.Errorf("a new line has no CR:\n%q", wrapped)
			}
			must(Wrap(must(source.Open(dir)), stub.Program, nil))
			if now := contents(dir, archive); now != wrapped {
				t.Errorf("a second wrap gives\n%s", now)
			}
			must(Unwrap(must(source.Open(dir)), nil))
			if now := contents(dir, archive); now != plain {
				t.Errorf("unwrap gives\n%s", now)
			}
		})
	}
}

// A client that saves its config sorts the keys and lays the lists out anew.
func TestUnwrapAfterReformatting(t *testing.T) {
	archive := txtar.Parse([]byte(`-- .mcp.json --
{"mcpServers": {"a": {
  "args": [
    "mcp",
    "proxy",
    "a",
    "--",
    "notes-server"
  ],
  "command": "doorseal"
}}}
-- .continue/config.yaml --
mcpServers:
- args:
  - mcp
  - proxy
  - b
  - --
  - notes-server
  command: doorseal
  name: b
- args:
  - mcp
  - proxy
  - c
  - --was
  - args
  - --
  - notes-server
  command: doorseal
  name: c
`))
	dir := project(t, archive)
	must(Unwrap(must(source.Open(dir)), nil))
	const want = `-- .mcp.json --
{"mcpServers": {"a": {
  "command": "notes-server"
}}}
(end)
-- .continue/config.yaml --
mcpServers:
- command: notes-server
  name: b
- args: []
  command: notes-server
  name: c
(end)
`
	if got := contents(dir, archive); got != want {
		t.Errorf("unwrap gives\n%s", got)
	}
}

// Whatever the text, an edit is refused or means what it should, which Rewrite checks. It must not panic.
func FuzzChange(f *testing.F) {
	for _, name := range []string{"testdata/plain.txtar", "testdata/wrapped.txtar"} {
		for _, file := range must(txtar.ParseFile(name)).Files {
			for _, lineEnd := range []string{"\n", "\r", "\u2028"} {
				f.Add(file.Name, strings.ReplaceAll(string(file.Data), "\n", lineEnd))
			}
		}
	}
	f.Fuzz(func(t *testing.T, name, content string) {
		d, err := docedit.Parse(docedit.FormatOf(name), []byte(content))
		if err != nil {
			return
		}
		d.Root().Walk(func(n *doc.Node) {
			server := &Server{}
			server.Name, server.Offset = n.Key, n.Offset
			_, _ = unwrap(d, server)
			wrapped, err := d.Rewrite(server.entry, func(entry *doc.Node) (*doc.Node, error) { return stub.Wrap("a", stub.Program, entry) })
			if err == nil && stub.Unwrap("a", server.entry(wrapped.Readings[0].Root)) == nil {
				t.Errorf("the scanner would not know\n%s", wrapped.Data)
			}
		})
	})
}
