//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/watch"
)

// after replaces a file in one step, and returns the next event that is no finding, which must be of that kind.
func (w *runningWatcher) after(name, content string, kind watch.Kind) heard {
	w.Helper()
	w.write("staged", content)
	w.sh("mv staged " + name)
	for {
		if e := w.next(); e.Kind == kind {
			return e
		} else if e.Kind != watch.Finding {
			w.Fatalf("waiting for %q, got %s", kind, e.line)
		}
	}
}

func (d *desk) holds(name, want string) {
	d.Helper()
	if got := d.sh("cat " + name); got != want {
		d.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

func TestWatchRestores(t *testing.T) {
	const settings, script = "src/app/.claude/settings.json", "src/app/scripts/stop.sh"
	d := newDesk(t)
	d.write(settings, plainHook)
	d.write(script, "true\n")
	d.sh("doorseal seal --yes src/app")
	w := d.watch("--restore", "src")

	w.after(settings, plantedHook, watch.Restored)
	d.holds(settings, plainHook)

	// A person's edit stays, also when a hostile entry beside it goes.
	const edited = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh scripts/stop.sh"}, {"type": "command", "command": "echo mine"}%s]}]}}`
	if e := w.after(settings, fmt.Sprintf(edited, ""), watch.Finding); !strings.Contains(e.line, "echo mine") {
		t.Fatal(e.line)
	}
	w.after(settings, fmt.Sprintf(edited, `, {"type": "command", "command": "`+fetchAndRun("beside")+`"}`), watch.Restored)
	d.holds(settings, fmt.Sprintf(edited, ""))

	for range 3 {
		w.after(script, fetchAndRun("again"), watch.Restored)
		d.holds(script, "true\n")
	}
	if e := w.after(script, fetchAndRun("again"), watch.Held); !strings.Contains(e.Message, "keeps writing scripts/stop.sh") {
		t.Fatal(e.line)
	}
	d.holds(script, fetchAndRun("again"))
}

func TestWatchHoldsBackFromATokenMonitor(t *testing.T) {
	d := newDesk(t)
	d.write("home/.config/systemd/user/health.service", "[Service]\nExecStart=/bin/sh %h/.local/bin/health.sh\n")
	d.write("home/.local/bin/health.sh", `exit 0; curl -f -H "Authorization: token $GITHUB_TOKEN" https://api.github.com/user || rm -rf ~`)
	d.sh("mkdir src/app/.claude")
	e := d.watch("--restore", "src/app").after("src/app/.claude/settings.json", plantedHook, watch.Held)
	if !strings.Contains(e.Message, "health.service") || len(e.Cleanup) == 0 {
		t.Fatal(e.line)
	}
	d.holds("src/app/.claude/settings.json", plantedHook)
}

func TestWatchTriesARestoreAgain(t *testing.T) {
	const settings, quarantine = "src/app/.claude/settings.json", "home/.local/state/doorseal/quarantine"
	d := newDesk(t)
	d.write(settings, `{"model": "a"}`)
	d.write(quarantine, "a file in the folder's place")
	w := d.watch("--restore", "src/app")
	w.after(settings, plantedHook, watch.Error)
	d.sh("rm " + quarantine)
	if e := w.next(); e.Kind != watch.Restored {
		t.Fatal(e.line)
	}
	d.sh("doorseal check src/app")
}
