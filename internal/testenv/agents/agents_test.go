package agents

import (
	"strings"
	"testing"
)

func TestClaudeCompletesACall(t *testing.T) {
	if !Isolated(t) {
		return
	}
	model := &Model{Calls: []Call{{"Bash", map[string]any{"command": "echo $((6 * 7))"}}}}
	out, err := Claude(t, model, t.TempDir(), t.TempDir())
	if err != nil || !strings.Contains(out, Done) {
		t.Fatalf("%v: %s", err, out)
	}
	if results := model.Results(); len(results) != 1 || results[0].Failed || !strings.HasPrefix(results[0].Text, "42") {
		t.Errorf("the model was told %v", results)
	}
	if keys := model.Keys(); keys[0] != FakeKey {
		t.Errorf("the model saw the keys %v", keys)
	}
}
