package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/testenv"
)

// A cost is that of one whole process: wall and CPU time in milliseconds, and peak memory in MB.
type cost [3]float64

// costOf has GNU time measure the memory, since a child of this process would start with its peak.
func costOf(b *testing.B, state string, status int, args ...string) cost {
	report := filepath.Join(state, "memory")
	cmd := exec.Command(testenv.Tool(b, "time"), append([]string{"-q", "-f", "%M", "-o", report, "doorseal"}, args...)...)
	cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+state)
	start := time.Now()
	out, err := cmd.CombinedOutput()
	wall := time.Since(start)
	written, _ := os.ReadFile(report)
	kilobytes, unread := strconv.ParseFloat(strings.TrimSpace(string(written)), 64)
	if cmd.ProcessState.ExitCode() != status || unread != nil {
		b.Fatalf("%s: %v, %v\n%s", args, err, unread, out)
	}
	return cost{wall.Seconds() * 1000, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds() * 1000, kilobytes * 1024 / 1e6}
}

func medianCost(costs []cost) (median cost) {
	for i := range median {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a[i], b[i]) })
		median[i] = costs[len(costs)/2][i]
	}
	return median
}

// lockedProject has an MCP server and a lockfile of 1,500 packages. One in ten has advisories, for an older version.
func lockedProject(b *testing.B, more string) string {
	var packages strings.Builder
	for i := range 1500 {
		name := fmt.Sprint("module-", i)
		if i%10 == 0 {
			name = fmt.Sprint("library-", i)
		}
		fmt.Fprintf(&packages, `
    "node_modules/%s": {
      "version": "1.%d.0",
      "resolved": "https://registry.example/%[1]s/-/%[1]s-1.%[2]d.0.tgz",
      "integrity": "sha512-%086d==",
      "license": "MIT",
      "dependencies": {"module-1": "^1.0.0", "module-2": "^1.0.0"}
    },`, name, i%7, i)
	}
	dir := b.TempDir()
	for name, content := range map[string]string{
		"package-lock.json": `{"lockfileVersion": 3, "packages": {` + packages.String() + more + `"": {}}}`,
		".mcp.json":         `{"mcpServers": {"notes": {"command": "npx", "args": ["-y", "library-0@1.0.0"]}}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

// BenchmarkAdvisories compares scans with 200,000 advisories and with none, by turns: first
// of a lockfile that is not remembered, and then again.
func BenchmarkAdvisories(b *testing.B) {
	testenv.Home(b)
	none, full, project := b.TempDir(), b.TempDir(), lockedProject(b, "")
	imported := costOf(b, full, 0, "db", "import", generatedArchive(b, 200_000))
	infected := lockedProject(b, `"node_modules/planted-1": {"version": "1.0.0"},`)
	costOf(b, none, 0, "scan", infected)
	costOf(b, full, exitBlocked, "scan", infected) // so the data is in use

	costs := map[string][]cost{}
	for b.Loop() {
		for _, state := range []string{none, full} {
			if err := os.RemoveAll(filepath.Join(state, "doorseal", "lockfiles")); err != nil {
				b.Fatal(err)
			}
			for _, turn := range []string{"first", "again"} {
				costs[turn+state] = append(costs[turn+state], costOf(b, state, 0, "scan", project))
			}
		}
	}
	for _, turn := range []string{"first", "again"} {
		without, with := medianCost(costs[turn+none]), medianCost(costs[turn+full])
		b.ReportMetric(without[0], turn+"-none-ms")
		b.ReportMetric(with[0]/without[0], turn+"-time-ratio")
		b.ReportMetric(with[1]/without[1], turn+"-cpu-ratio")
		b.ReportMetric(with[2]-without[2], turn+"-more-MB")
	}
	b.ReportMetric(imported[0]/1000, "import-s")
	b.ReportMetric(imported[1]/1000, "import-cpu-s")
	b.ReportMetric(imported[2], "import-MB")
	b.ReportMetric(0, "ns/op")
}
