package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestImportsPointOneWay holds the layout in docs/architecture.md.
func TestImportsPointOneWay(t *testing.T) {
	const module = "github.com/doorseal/doorseal/"
	mayNotReach := map[string][]string{
		"fact":     {"source", "scanner", "rules", "attest", "gate", "report", "sandbox"},
		"source":   {"scanner", "rules", "attest", "gate", "report", "sandbox"},
		"advisory": {"scanner", "rules", "attest", "gate", "report", "sandbox"},
		"scanner":  {"rules", "attest", "gate", "report", "sandbox"},
		"rules":    {"scanner", "attest", "gate", "report", "sandbox"},
		"attest":   {"scanner", "rules", "gate", "report", "sandbox"},
		"gate":     {"report", "restore", "sandbox", "watch"},
		"sandbox":  {"scanner", "rules", "attest", "gate", "report"},
	}
	area := func(pkg string) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(pkg, module+"internal/"), "/")
		return name
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"internal/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		packages := strings.Fields(line)
		seen[area(packages[0])] = true
		for _, dependency := range packages[1:] {
			if strings.HasPrefix(dependency, module) && slices.Contains(mayNotReach[area(packages[0])], area(dependency)) {
				t.Errorf("%s reaches %s", packages[0], dependency)
			}
		}
	}
	for name := range mayNotReach {
		if !seen[name] {
			t.Errorf("there is no package internal/%s", name)
		}
	}
}

// TestGateLeavesOutOSVScanner holds the reason for doorseal-osv: that library is slow to start.
func TestGateLeavesOutOSVScanner(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "github.com/google/osv-scalibr/semantic") {
		t.Fatalf("the list lacks even the matcher: %v", err)
	}
	for name := range strings.FieldsSeq(string(out)) {
		if strings.HasPrefix(name, "github.com/google/osv-scanner") {
			t.Errorf("doorseal links %s", name)
		}
	}
}
