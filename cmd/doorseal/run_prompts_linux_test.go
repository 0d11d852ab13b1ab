package main

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/agents"
	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

// TestPromptsInFiftySteps has Claude Code do one task on the host and in a sandbox. With nobody to
// ask, it lists each call that it would have asked about.
func TestPromptsInFiftySteps(t *testing.T) {
	if !agents.Isolated(t) {
		return
	}
	for _, tool := range []string{"claude", "bwrap", "git"} {
		testenv.Tool(t, tool)
	}
	const modules = 10
	inside := &agents.Model{}
	o := newOffice(t, t.TempDir(), inside, map[string]string{".gitconfig": "[user]\nname = test\nemail = test@example.invalid\n"})
	for i := range modules {
		name := filepath.Join(o.project, fmt.Sprintf("module%d.sh", i))
		sandboxtest.Must(t, os.WriteFile(name, []byte("echo old\n"), 0o644))
		inside.SetCalls(append(inside.Calls,
			agents.Call{Tool: "Bash", Input: map[string]any{"command": "grep -n echo " + name}},
			agents.Call{Tool: "Read", Input: map[string]any{"file_path": name}},
			agents.Call{Tool: "Edit", Input: map[string]any{"file_path": name, "old_string": "old", "new_string": "new"}},
			agents.Call{Tool: "Bash", Input: map[string]any{"command": "sh " + name}},
			agents.Call{Tool: "Bash", Input: map[string]any{"command": "git commit -qam step"}}))
	}
	run := func(env []string, args ...string) string {
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Env, cmd.Stderr = o.project, env, &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v: %v\n%s%s", args, err, out, &stderr)
		}
		return string(out)
	}
	prompts := func(model *agents.Model, env []string, command ...string) int {
		var outcome struct {
			Denials []json.RawMessage `json:"permission_denials"`
		}
		sandboxtest.Must(t, json.Unmarshal([]byte(run(env, append(command, "-p", "Do the work.", "--output-format", "json")...)), &outcome))
		if len(model.Results()) != len(model.Calls) {
			t.Fatalf("%v took %d steps", command, len(model.Results()))
		}
		return len(outcome.Denials)
	}
	run(o.env, "sh", "-ec", "git init -q; doorseal seal --yes; git add .; git commit -qm first")

	outside := &agents.Model{Calls: inside.Calls}
	server := httptest.NewServer(outside)
	defer server.Close()
	onHost := prompts(outside, append(agents.ClaudeEnv(t.TempDir(), server.URL), "TMPDIR="+t.TempDir()), "claude", "--permission-mode", "default")
	inSandbox := prompts(inside, append(o.env, "ANTHROPIC_API_KEY="+agents.FakeKey), "doorseal", "run", "--tier", "container", "--", "claude")

	t.Logf("%d steps: %d prompts on the host, %d in the sandbox", len(inside.Calls), onHost, inSandbox)
	if onHost == 0 || inSandbox > 0 {
		t.Error("want prompts on the host alone")
	}
	// Work that was held would need a question after all.
	if got := run(o.env, "sh", "-c", "doorseal held; git status --short; git rev-list --count HEAD"); got != fmt.Sprintln("no work is held\n"+fmt.Sprint(modules+1)) {
		t.Errorf("the work did not come back:\n%s", got)
	}
}
