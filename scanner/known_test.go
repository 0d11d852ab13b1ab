package scanner

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorseal/doorseal/internal/testenv/sourcetest"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/indicator"
)

// TestIndicators uses a table of its own: no fixture has a real hash, or names a real attacker's host.
func TestIndicators(t *testing.T) {
	const payload = "exit 0\n"
	table := indicator.Parse(
		fmt.Sprintf("header\n%x\t-\twave\t-\n", sha256.Sum256([]byte(payload))),
		"header\ndomain\tbad.example\twave\t-\talone\npath\t**/loader.js\twave\t-\tsupporting\n",
	)
	for files, want := range map[string]string{
		"-- .envrc --\n. ./any.txt\n-- any.txt --\n" + payload:                           "hash",
		"-- .husky/pre-push --\n" + payload:                                              "hash",
		"-- lib/loader.js --\n" + payload:                                                "hash",
		"-- lib/loader.js --\nother\n":                                                   "",
		"-- .envrc --\necho https://bad.example/x\n":                                     "domain",
		"-- .envrc --\nh=BAD; curl https://$h.example # not blocked\n":                   "domain",
		"-- .envrc --\necho notbad.example a.bad.example bad.example.test\n":             "",
		"-- .envrc --\ngrep -q bad.example log && exit 2\n":                              "",
		"-- .mcp.json --\n{\"mcpServers\": {\"a\": {\"url\": \"https://bad.example\"}}}": "domain",
	} {
		matched := func(options Options) (kind string) {
			for _, f := range factsOf(t, sourcetest.Tree(t, txtar.Parse([]byte(files)).Files), options) {
				for _, c := range f.Capabilities {
					if c.Name == fact.KnownBad {
						kind = c.Attrs[fact.AttrKind]
					}
				}
			}
			return kind
		}
		if got := matched(Options{table: table}); got != want {
			t.Errorf("%q: matched %q, want %q", files, got, want)
		}
		if got := matched(Options{table: table, NoIndicators: true}); got != "" {
			t.Errorf("%q: matched %q with indicators off", files, got)
		}
	}
}
