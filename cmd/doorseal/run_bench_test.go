//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

type starter struct{ name, needs, command string }

func tiers() []starter {
	return []starter{
		{"none", "doorseal", "doorseal run --tier none"},
		{"container", "bwrap", "doorseal run --tier container"},
		{"gvisor", "runsc", "doorseal run --tier gvisor"},
		{"microvm-qemu", "qemu-system-x86_64", "doorseal run --tier microvm --vmm qemu"},
		{"microvm-firecracker", "firecracker", "doorseal run --tier microvm --vmm firecracker"},
	}
}

// BenchmarkStartUp times "true" from outside, in a sealed project and with the cache warm. For
// doorseal that includes the snapshot, the gate and write-back. What is not installed is skipped.
func BenchmarkStartUp(b *testing.B) {
	project := newBenchProject(b, 100)
	for _, s := range append([]starter{
		{"bare-bubblewrap", "bwrap", "bwrap --unshare-all --die-with-parent --ro-bind / / --proc /proc --dev /dev"},
		{"bare-runsc", "runsc", "runsc --rootless --network=none --ignore-cgroups do"},
		// With no settings it allows no host, and only listens on loopback.
		{"sandbox-runtime", "srt", "srt"},
	}, tiers()...) {
		b.Run(s.name, func(b *testing.B) { project.measure(b, s, func() {}) })
	}
}

// BenchmarkStartUpOf50000Files is the same with no copy of the project in the cache, and then with
// one from which some files differ.
func BenchmarkStartUpOf50000Files(b *testing.B) {
	project := newBenchProject(b, 50_000)
	for _, s := range tiers() {
		b.Run(s.name+"/cold", func(b *testing.B) {
			project.measure(b, s, func() {
				sandboxtest.Must(b, os.RemoveAll(filepath.Join(project.home, ".cache/doorseal/sandbox/v1/project")))
			})
		})
		for _, changed := range []int{0, 10, 1000} {
			b.Run(fmt.Sprintf("%s/%d-changed", s.name, changed), func(b *testing.B) {
				project.measure(b, s, func() {
					for i := range changed {
						sandboxtest.Must(b, os.WriteFile(filepath.Join(project.dir, sourceFile(i*50)), []byte(sourceText()), 0o644))
					}
				})
			})
		}
	}
}

type benchProject struct{ dir, home string }

func sourceFile(i int) string { return fmt.Sprintf("src/%d/%d.c", i/100, i) }
func sourceText() string      { return strings.Repeat("// a line\n", 200) }

func newBenchProject(b *testing.B, size int) benchProject {
	files := map[string]string{
		".claude/settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh notify.sh"}]}]}}`,
		"notify.sh":             "exit 0\n",
		"CLAUDE.md":             "Keep functions short.\n",
	}
	for i := range size {
		files[sourceFile(i)] = sourceText()
	}
	p := benchProject{sandboxtest.Folder(b, files), b.TempDir()}
	p.timed(b, "doorseal seal --yes")
	time.Sleep(2 * time.Second) // what is known of a binary that was just built is not remembered
	return p
}

func (p benchProject) timed(b *testing.B, line string) time.Duration {
	args := strings.Fields(line)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.dir, []string{"HOME=" + p.home, "PATH=" + os.Getenv("PATH")}
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", line, err, out)
	}
	return time.Since(start)
}

// measure reports the median of the runs alone, without what is done before each.
func (p benchProject) measure(b *testing.B, s starter, before func()) {
	if _, err := exec.LookPath(s.needs); err != nil {
		b.Skip(err)
	}
	p.timed(b, s.command+" true")
	var times []time.Duration
	for b.Loop() {
		before()
		times = append(times, p.timed(b, s.command+" true"))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(0, "ns/op")
}
