package mcp

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/scanner/fact"
)

func TestExpand(t *testing.T) {
	lookup := func(name string) (string, bool) { return "1", name == "A" }
	const written = `${A} ${env:A} {env:A} ${B:-2} ${A:-2} ${B} {A} {"k":"${A}"} ${workspaceFolder} {HOME} ${`
	if got := (Place{Project: "/p"}).Expand(written, lookup); got != `1 1 1 2 1 ${B} {A} {"k":"1"} /p {HOME} ${` {
		t.Error(got)
	}
}

func TestNoSecretIsInASandboxCommand(t *testing.T) {
	got := Place{Project: "p"}.CommandWithoutSecrets(&fact.Launch{
		Argv: []string{"bin/s", "--token", "fake-1", "--api-key=fake-2", "postgres://u:fake-3@db.example/x", "${ANY}", "--port", "${PORT:-80}"},
		Env:  map[string]string{"API_KEY": "fake-4", "PASSWORD": "${PASSWORD:-fake-5}", "LEVEL": "debug", "MY_TOKEN": "${LENT}"},
		Dir:  "sub",
	}, map[string]string{"LENT": "lent-0123"})
	const want = "bin/s --token _ --api-key=_ postgres://u:_@db.example/x _ --port 80 API_KEY=_ LEVEL=debug MY_TOKEN=lent-0123 PASSWORD=_"
	if line := strings.ReplaceAll(strings.Join(slices.Concat(got.Argv, got.Env), " "), Placeholder, "_"); line != want || got.Program() != filepath.FromSlash("p/sub/bin/s") {
		t.Error(line, got.Program())
	}
}
