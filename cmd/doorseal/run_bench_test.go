//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/sandbox/sandboxtest"
)

// BenchmarkStartUp times "true" from outside, in a sealed project and with the cache warm. For
// doorseal that includes the snapshot, the gate and write-back. What is not installed is skipped.
func BenchmarkStartUp(b *testing.B) {
	const bare = "--unshare-all --die-with-parent --ro-bind / / --proc /proc --dev /dev"
	for _, run := range []struct {
		name, needs, command string
		files                int
	}{
		{"bare-bubblewrap", "bwrap", "bwrap " + bare, 100},
		{"bare-runsc", "runsc", "runsc --rootless --network=none --ignore-cgroups do", 100},
		// With no settings it allows no host, and only listens on loopback.
		{"sandbox-runtime", "srt", "srt", 100},
		{"none", "doorseal", "doorseal run --tier none", 100},
		{"container", "bwrap", "doorseal run --tier container", 100},
		{"container-50000-files", "bwrap", "doorseal run --tier container", 50_000},
		{"gvisor", "runsc", "doorseal run --tier gvisor", 100},
		{"microvm-qemu", "qemu-system-x86_64", "doorseal run --tier microvm --vmm qemu", 100},
		{"microvm-firecracker", "firecracker", "doorseal run --tier microvm --vmm firecracker", 100},
	} {
		b.Run(run.name, func(b *testing.B) {
			if _, err := exec.LookPath(run.needs); err != nil {
				b.Skip(err)
			}
			files := map[string]string{
				".claude/settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh notify.sh"}]}]}}`,
				"notify.sh":             "exit 0\n",
				"CLAUDE.md":             "Keep functions short.\n",
			}
			for i := range run.files {
				files[fmt.Sprintf("src/%d/%d.c", i/100, i)] = strings.Repeat("// a line\n", 200)
			}
			project, env := sandboxtest.Folder(b, files), []string{"HOME=" + b.TempDir(), "PATH=" + os.Getenv("PATH")}
			timed := func(line string) time.Duration {
				args := strings.Fields(line)
				cmd := exec.Command(args[0], args[1:]...)
				cmd.Dir, cmd.Env = project, env
				start := time.Now()
				if out, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%s: %v\n%s", line, err, out)
				}
				return time.Since(start)
			}
			timed("doorseal seal --yes")
			time.Sleep(2 * time.Second) // the digest of a binary that was just built is not remembered
			timed(run.command + " true")
			var times []time.Duration
			for b.Loop() {
				times = append(times, timed(run.command+" true"))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
		})
	}
}
