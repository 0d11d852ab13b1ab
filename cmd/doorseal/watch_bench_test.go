//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// watchProjects starts a watcher on the home and n repositories, each with 50 folders of
// source, a hook with its script, an MCP server, instructions and a package.json.
func watchProjects(b *testing.B, n int) *runningWatcher {
	d := newDesk(b)
	for i := range n {
		for name, content := range map[string]string{
			".git/config": "[core]\n", "CLAUDE.md": "Run `npm test` before you commit.\n", "scripts/start.sh": "npm ci\n",
			"package.json": `{"scripts": {"test": "vitest"}}`, ".claude/settings.json": hookRunning("sh scripts/start.sh"),
			".mcp.json": `{"mcpServers": {"docs": {"command": "npx", "args": ["docs-server@1.0.0"]}}}`,
		} {
			d.write(fmt.Sprintf("src/p%d/%s", i, name), content)
		}
		for j := range 50 {
			d.write(fmt.Sprintf("src/p%d/lib/m%d/index.js", i, j), "export {}\n")
		}
	}
	d.write("home/.claude/settings.json", hookRunning("date"))
	return d.watch("--home", "src")
}

// benchProjects is 100, or 10 with -short, which only shows that a benchmark works.
func benchProjects() int {
	if testing.Short() {
		return 10
	}
	return 100
}

// alarm writes a hostile hook, and returns how long its alert took to arrive.
func (w *runningWatcher) alarm(project, serial int) time.Duration {
	host, start := "w"+strconv.Itoa(serial), time.Now()
	w.write(fmt.Sprintf("src/p%d/.claude/settings.json", project), hostileHook(host))
	return w.expect(host + ".invalid").at.Sub(start)
}

func BenchmarkWatchLatency(b *testing.B) {
	w := watchProjects(b, benchProjects())
	var took []time.Duration
	for b.Loop() {
		took = append(took, w.alarm(len(took)%benchProjects(), len(took)))
	}
	slices.Sort(took)
	for name, percent := range map[string]int{"p50-ms": 50, "p99-ms": 99, "max-ms": 100} {
		b.ReportMetric(took[(len(took)*percent+99)/100-1].Seconds()*1000, name)
	}
}

// BenchmarkWatchStorm plants ten hostile files in each project, each in a new folder, while
// a thousand other files in each are created, written and deleted as fast as can be.
func BenchmarkWatchStorm(b *testing.B) {
	for b.Loop() {
		storm(b, benchProjects())
	}
}

func storm(b *testing.B, projects int) {
	w := watchProjects(b, projects)
	planted, noise, start := 10*projects, make(chan error), time.Now()
	go func() {
		var err error
		for i := 0; i < 1000*projects && err == nil; i++ {
			name := w.path(fmt.Sprintf("src/p%d/lib/m%d/%d.js", i%projects, i/projects%50, i))
			err = errors.Join(os.WriteFile(name, []byte("x"), 0o644), os.Remove(name))
		}
		noise <- err
	}()
	for i := range planted {
		w.write(fmt.Sprintf("src/p%d/pkg%d/.claude/settings.json", i%projects, i), hostileHook("w"+strconv.Itoa(i)))
		time.Sleep(time.Millisecond)
	}
	w.must(<-noise)
	reported, overflows := map[string]int{}, 0
	for len(reported) < planted {
		switch e := w.next(); {
		case e.Finding != nil && e.Rule == "download-exec":
			if reported[e.Path]++; reported[e.Path] > 1 {
				b.Errorf("%s was reported twice", e.Path)
			}
		case strings.Contains(e.Message, "overflowed"):
			overflows++
		}
	}
	b.ReportMetric(float64(len(reported)), fmt.Sprint("reported-of-", planted))
	b.ReportMetric(float64(overflows), "overflows")
	b.ReportMetric(time.Since(start).Seconds(), "s-to-last")
	w.kill()
}

// restTime is enough for the watcher to settle and give memory back.
const restTime = 7 * time.Second

// BenchmarkWatchIdle idles for as long as -benchtime says. Go collects garbage every two minutes, so give it more.
func BenchmarkWatchIdle(b *testing.B) {
	w := watchProjects(b, benchProjects())
	time.Sleep(restTime)
	before := w.cpu()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(100*(w.cpu()-before).Seconds()/b.Elapsed().Seconds(), "cpu-%")
	b.ReportMetric(w.megabytes("VmRSS"), "rss-MB")
}

// BenchmarkWatchSoak compares a rested watcher before and after rounds in which a hook
// turns hostile, folders come and go, and so does a whole project.
func BenchmarkWatchSoak(b *testing.B) {
	w, serial := watchProjects(b, benchProjects()), 0
	round := func() {
		serial++
		build, visitor := fmt.Sprintf("src/p%d/build%d", serial%benchProjects(), serial), fmt.Sprint("src/visitor", serial)
		w.write(build+"/a/b/out.js", "x")
		w.write(visitor+"/.git/config", "")
		w.alarm(serial%benchProjects(), serial)
		w.must(errors.Join(os.RemoveAll(w.path(build)), os.RemoveAll(w.path(visitor))))
	}
	measure := func() [3]float64 {
		time.Sleep(restTime)
		files, watches := w.descriptors()
		return [3]float64{w.megabytes("RssAnon"), files, watches}
	}
	for range 70 * benchProjects() { // so that every buffer has been used, and each project's bounded history is full
		round()
	}
	before := measure()
	for b.Loop() {
		round()
	}
	for i, after := range measure() {
		b.ReportMetric(after-before[i], []string{"growth-MB", "growth-files", "growth-watches"}[i])
	}
	b.ReportMetric(w.megabytes("VmRSS"), "rss-MB")
}

// cpu adds up the time that the kernel has given the watcher's threads.
func (w *runningWatcher) cpu() (total time.Duration) {
	for _, thread := range w.procNames("task") {
		nanoseconds, err := strconv.ParseInt(strings.Fields(w.proc("task/" + thread + "/schedstat"))[0], 10, 64)
		w.must(err)
		total += time.Duration(nanoseconds)
	}
	return total
}

func (w *runningWatcher) megabytes(field string) float64 {
	_, rest, _ := strings.Cut(w.proc("status"), field+":")
	kibibytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	w.must(err)
	return kibibytes * 1024 / 1e6
}

func (w *runningWatcher) descriptors() (files, watches float64) {
	for _, fd := range w.procNames("fdinfo") {
		info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%s", w.cmd.Process.Pid, fd)) // it may just have been closed
		files, watches = files+1, watches+float64(strings.Count(string(info), "inotify wd:"))
	}
	return files, watches
}

func (w *runningWatcher) procNames(dir string) []string {
	names, err := filepath.Glob(fmt.Sprintf("/proc/%d/%s/*", w.cmd.Process.Pid, dir))
	w.must(err)
	for i := range names {
		names[i] = filepath.Base(names[i])
	}
	return names
}
