package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers is the layout in docs/internals/architecture.md, from the bottom up. A name stands for a folder at the top
// or in internal/, with all below it.
var layers = []string{
	"text hint heap interrupt progress redact fspath vfs readset safefile state stats storage service",
	"doc markdown jsonedit rawjson stub tool wire",
	"scanner/fact scanner/source",
	"git githook config bundle advisory workspace backend",
	apart,
	"attest",
	"pin seal gate scaffold",
	"launch mcp guard restore",
	"report",
	"watch",
	"alert",
	"cmd examples bench testenv",
}

// apart is the layer whose packages do not know of each other.
const apart = "scanner rules sandbox"

func TestImportsPointOneWay(t *testing.T) {
	const module = "github.com/doorseal/doorseal/"
	unused := strings.Fields(strings.Join(layers, " "))
	place := func(pkg string) (name string, layer int) {
		pkg = strings.TrimPrefix(strings.TrimPrefix(pkg, module), "internal/")
		for layer, names := range layers {
			for name := range strings.FieldsSeq(names) {
				if strings.HasPrefix(pkg+"/", name+"/") {
					unused = slices.DeleteFunc(unused, func(other string) bool { return other == name })
					return name, layer
				}
			}
		}
		t.Fatalf("%s is in no layer", pkg)
		return "", 0
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		packages := strings.Fields(line)
		name, layer := place(packages[0])
		for _, imported := range packages[1:] {
			if !strings.HasPrefix(imported, module) {
				continue
			}
			if other, at := place(imported); at > layer || at == layer && layers[at] == apart && other != name {
				t.Errorf("%s imports %s", packages[0], imported)
			}
		}
	}
	if len(unused) > 0 {
		t.Errorf("there is no package in %s", unused)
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
