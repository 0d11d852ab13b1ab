//go:build linux

package main

import (
	"strconv"
	"strings"
	"testing"
)

// writeSlow gives a folder a script that takes long to follow.
func (d *desk) writeSlow(dir string) {
	d.write(dir+"/slow.sh", `L="x$(date)"`+strings.Repeat(`; L="$L $L"`, 12)+`
a() { eval "unset $L"; }; b() { a;a;a;a;a;a;a;a;a;a; }; c() { b;b;b;b;b;b;b;b;b;b; }; d() { c;c;c;c;c;c;c;c;c;c; }; d`)
	d.write(dir+"/.claude/settings.json", hookRunning("bash slow.sh"))
}

// await passes over events until one holds the text.
func (w *runningWatcher) await(text string) {
	w.Helper()
	for e := w.next(); !strings.Contains(e.line, text); e = w.next() {
		w.Log(e.line)
	}
}

func TestWatchDoesNotWaitForSlowProjects(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.env = append(d.env, "GOMAXPROCS=1")
	for _, dir := range []string{"src", "src/one", "src/two"} {
		d.writeSlow(dir)
	}
	d.sh("mkdir src/one/.git src/two/.git")
	d.write("src/app/.claude/settings.json", hostileHook("early"))
	w := d.watch("src")
	w.await("early.invalid")
	d.write("clone/.claude/settings.json", hostileHook("cloned"))
	d.sh("mkdir clone/.git; mv clone src")
	w.await("cloned.invalid")
}

func TestWatchFollowsLinks(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.sh(`mkdir -p far/one/.git far/two/.git disk/org/three/.git
		ln -s ../far/one src/linked; ln -s ../later src/dangling
		ln -s .. src/up; ln -s . src/self; ln -s loop src/loop; ln -s app src/alias; ln -s ../src disk/back`)
	w := d.watch("src")
	for i, step := range []struct{ script, dir, path string }{
		{"", "far/one", "src/linked"},
		{"", "src/app", "src/app"},
		{"ln -sfn ../far/two src/linked", "far/two", "src/linked"},
		{"ln -s ../disk src/work", "disk/org/three", "src/work/org/three"},
		{"mkdir -p later/.git", "later", "src/dangling"},
		{"rm -r later/.claude; ln -s ../later src/again; sleep 0.3; rm src/dangling; sleep 0.3", "later", "src/again"},
	} {
		host := "step" + strconv.Itoa(i)
		d.sh(step.script)
		d.write(step.dir+"/.claude/settings.json", hostileHook(host))
		if e := w.expect(host + ".invalid"); e.Project != d.path(step.path) {
			t.Fatalf("after %q: got %s", step.script, e.line)
		}
	}
}

func TestWatchKeepsSealsBelowAProject(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, dir := range []string{"src/org/shared", "src/local", "far"} {
		d.write(dir+"/.claude/settings.json", hookRunning("sh a.sh"))
		d.write(dir+"/a.sh", "echo ok\n")
	}
	d.sh("doorseal seal --yes src/org/shared; doorseal seal --yes --local src/local; doorseal seal --yes far; ln -s ../far src/link")
	drifts := func(w *runningWatcher) {
		t.Helper()
		want := map[string]bool{d.path("src/org/shared"): true, d.path("src/local"): true, d.path("src/link"): true}
		d.sh("for dir in src/org/shared src/local far; do echo 'touch b' >> $dir/a.sh; done")
		for len(want) > 0 {
			if e := w.next(); e.Finding != nil && e.Rule == "sealed-drift" {
				delete(want, e.Project)
			}
		}
		w.kill()
		d.sh("for dir in src/org/shared src/local far; do echo 'echo ok' > $dir/a.sh; done")
	}

	w := d.watch("src")
	d.sh("mkdir src/.git src/org/.git; sleep 0.3")
	drifts(w)

	// A watcher that never saw them apart finds them too, even below a seal.
	d.sh("rm -r home/.local/state/doorseal/watch; doorseal seal --yes src")
	drifts(d.watch("src"))
}
