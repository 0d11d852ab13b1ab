package gate_test

import (
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/doorseal/doorseal/internal/gate"
	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/sourcetest"
	"github.com/doorseal/doorseal/rules"
)

const examplePolicy = "../../examples/policy"

func TestExamplePolicyPassesItsTests(t *testing.T) {
	set, err := rules.Load(examplePolicy, "")
	if err != nil {
		t.Fatal(err)
	}
	outcomes, err := set.Test(t.Context())
	if err != nil || len(outcomes) < 6 {
		t.Fatalf("ran %d tests: %v", len(outcomes), err)
	}
	for _, o := range outcomes {
		if o.Failure != nil {
			t.Errorf("%s: %v", o.Name, o.Failure)
		}
	}
}

func TestExamplePolicyOnFiles(t *testing.T) {
	testenv.Home(t)
	for _, c := range []struct {
		file, content string
		want          []string
	}{
		{".mcp.json", `{"mcpServers": {"a": {"command": "npx", "args": ["-y", "@example/files@1.2.3"]}, "b": {"url": "https://docs.example/mcp"}}}`, nil},
		{".mcp.json", `{"mcpServers": {"b": {"url": "https://other.example/mcp"}}}`, []string{"approved-servers"}},
		{".mcp.json", `{"mcpServers": {"a": {"command": "npx", "args": ["-y", "@example/files"]}}}`, []string{"approved-servers", "pinned-runners"}},
		{"~/.claude/settings.json", `{"permissions": {"defaultMode": "bypassPermissions"}}`, []string{"no-permission-bypass"}},
	} {
		tree := sourcetest.Tree(t, []txtar.File{{Name: c.file, Data: []byte(c.content)}})
		result, err := gate.Scan(t.Context(), tree, gate.Options{Policy: []string{examplePolicy}})
		if err != nil {
			t.Fatal(err)
		}
		var blocking []string
		for _, f := range result.Findings {
			if result.Blocks(f) {
				blocking = append(blocking, f.Rule)
			}
		}
		if !slices.Equal(blocking, c.want) {
			t.Errorf("%s: blocked by %v, want %v", c.content, blocking, c.want)
		}
	}
}
