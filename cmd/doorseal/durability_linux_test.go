package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/advisory/advisorytest"
	"github.com/doorseal/doorseal/internal/launch/held"
	"github.com/doorseal/doorseal/internal/restore"
	"github.com/doorseal/doorseal/internal/testenv"
)

func (r *trial) put(name, content string) {
	r.sh(`mkdir -p "$(dirname "$1")"; printf %s "$2" >"$1"`, name, content)
}

// read returns a project's file, or "" if there is none.
func (r *trial) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.project, name))
	return string(data)
}

func (r *trial) wantNoLitter() {
	r.Helper()
	if left := r.sh(`find . -name '*.tmp' -o -name '*.lock' ! -name '*doorseal.lock'`); left != "" {
		r.Fatalf("left in the project:\n%s", left)
	}
}

func hookTrial(t *testing.T) *trial {
	t.Helper()
	r := newTrial(t)
	r.put(".claude/settings.json", plainHook)
	r.put("scripts/stop.sh", "echo old\n")
	return r
}

func TestFirstSealSurvives(t *testing.T) {
	r := hookTrial(t)
	r.survives(func() {
		r.sh("doorseal check") // sealed, or not at all
		r.sh("doorseal seal --yes")
		r.wantNoLitter()
	}, "seal", "--yes")
}

func TestNextSealSurvives(t *testing.T) {
	r := hookTrial(t)
	write := func(age string) {
		r.put("scripts/stop.sh", "echo "+age+"\n")
		r.put(".claude/settings.local.json", `{"apiKeyHelper": "echo `+age+`"}`)
	}
	write("old")
	r.sh("doorseal seal --yes")
	old := r.read("doorseal.lock")
	write("new")
	r.survives(func() {
		// The lock says which seal stands, and the signature and the personal seal must agree.
		if r.read("doorseal.lock") == old {
			write("old")
		}
		r.sh("doorseal verify")
		write("new")
		r.sh("doorseal seal --yes")
		r.wantNoLitter()
	}, "seal", "--yes")
}

func TestForgettingASealSurvives(t *testing.T) {
	r := hookTrial(t)
	r.sh("doorseal seal --yes")
	r.survives(func() {
		r.sh("doorseal check; test -e doorseal.lock || test ! -e doorseal.lock.sigstore.json")
	}, "seal", "--forget")
}

// restoreTrial has a file to put back, one to take away, and one to bring back.
func restoreTrial(t *testing.T) (r *trial, planted map[string]string) {
	t.Helper()
	r = hookTrial(t)
	r.sh("doorseal seal --yes; rm scripts/stop.sh")
	planted = map[string]string{".claude/settings.json": plantedHook, ".cursor/hooks.json": plantedHook + "\n"}
	for name, content := range planted {
		r.put(name, content)
	}
	return r, planted
}

func (r *trial) inQuarantine(name, content string) bool {
	r.Helper()
	items, err := restore.List()
	if err != nil {
		r.Fatal(err)
	}
	return slices.ContainsFunc(items, func(item *restore.Item) bool {
		data, err := item.Data()
		if err != nil {
			r.Fatal(err)
		}
		return item.Name == name && string(data) == content
	})
}

func TestRestoreSurvives(t *testing.T) {
	r, planted := restoreTrial(t)
	restored := map[string]string{".claude/settings.json": plainHook}
	r.survives(func() {
		for name, content := range planted {
			if now := r.read(name); now != content && (now != restored[name] || !r.inQuarantine(name, content)) {
				r.Fatalf("%s holds %q, or what it held is not in quarantine", name, now)
			}
		}
		if r.sh("doorseal restore --yes"); r.read(".claude/settings.json")+r.read(".cursor/hooks.json")+r.read("scripts/stop.sh") != plainHook+"echo old\n" {
			r.Fatal("a second restore does not complete the first")
		}
		r.wantNoLitter()
	}, "restore", "--yes")
}

func TestRestoreLosesNoLateWrite(t *testing.T) {
	r, _ := restoreTrial(t)
	r.save()
	names := []string{".claude/settings.json", ".cursor/hooks.json", "scripts/stop.sh"}
	for point, reached := 1, true; reached; point++ {
		r.reset()
		moves := 0
		r.trace([]string{"restore", "--yes"}, func(call uint64) bool {
			if call == unix.SYS_UNLINKAT {
				return false
			}
			moves++
			for i := 0; moves == point && i < len(names); i++ {
				if err := os.WriteFile(filepath.Join(r.project, names[i]), []byte("late"), 0o644); err != nil {
					t.Error(err)
				}
			}
			return false
		})
		reached = moves >= point
		for _, name := range names {
			if reached && r.read(name) != "late" && !r.inQuarantine(name, "late") {
				t.Errorf("what was written to %s before move %d is lost", name, point)
			}
		}
	}
}

const (
	// listing shows a project's paths, and what each holds.
	listing = `find . -name .git -prune -o -name '.doorseal-*' -prune -o -printf '%p %y %l ' \( -type f -exec cat {} \; -o -printf '\n' \) | sort`
	work    = `echo new >changed; echo new >added; rm gone file; mkdir file; echo new >file/inner; rm -r folder; echo new >folder; ln -s added link`
	commit  = `git add -A; git -c user.name=a -c user.email=a@example.invalid commit -qm work`
)

// workTrial has the work of a sandbox held, and returns the command that applies it.
func workTrial(t *testing.T, setUp, work string) (r *trial, apply []string) {
	t.Helper()
	testenv.Tool(t, "bwrap")
	r = newTrial(t)
	r.sh(setUp)
	r.sh(`doorseal run --tier container --allow-unsealed --apply never -- sh -ec "$1"; rm -rf "$XDG_CACHE_HOME"`, work)
	ids, err := held.IDs()
	if len(ids) != 1 {
		t.Fatalf("held: %s, %v", ids, err)
	}
	return r, []string{"held", "apply", "--yes", ids[0]}
}

// applyTheRest applies whatever is still held, which must leave nothing.
func (r *trial) applyTheRest() {
	r.Helper()
	ids, _ := held.IDs() // what is missing shows in the project
	for _, id := range ids {
		r.sh(`doorseal held apply --yes "$1"`, id)
	}
	if ids, err := held.IDs(); len(ids) > 0 || err != nil {
		r.Fatalf("still held: %s, %v", ids, err)
	}
	r.wantNoLitter()
}

const beforeWork = `mkdir folder; for name in changed gone file folder/inner; do echo old >$name; done`

func TestWriteBackSurvives(t *testing.T) {
	r, apply := workTrial(t, beforeWork, work)
	r.save()
	old, wanted := r.sh(listing), r.sh(work+";"+listing)
	r.reset()
	r.survives(func() {
		for line := range strings.Lines(r.sh(listing)) {
			if !strings.Contains(old+wanted, line) {
				r.Fatalf("this is neither old nor new: %s", line)
			}
		}
		if r.applyTheRest(); r.sh(listing) != wanted {
			r.Fatalf("the project holds\n%s", r.sh(listing))
		}
	}, apply...)
}

func TestWriteBackOfACommitSurvives(t *testing.T) {
	r, apply := workTrial(t, "git init -q --template=; echo old >changed;"+commit, "echo new >changed;"+commit)
	r.survives(func() {
		r.sh("git fsck --no-dangling")
		r.applyTheRest()
		if got := r.sh("git status --short; git show HEAD:changed"); got != "new\n" {
			r.Fatalf("git says\n%s", got)
		}
	}, apply...)
}

func TestWriteBackLosesNoLateWrite(t *testing.T) {
	r, apply := workTrial(t, "echo old >changed; echo old >gone", "echo new >changed; echo new >added; rm gone")
	r.save()
	names := []string{"added", "changed", "gone"}
	for point, reached := 1, true; reached; point++ {
		r.reset()
		changes := 0
		r.trace(apply, func(uint64) bool {
			changes++
			for i := 0; changes == point && i < len(names); i++ {
				if err := os.WriteFile(filepath.Join(r.project, names[i]), []byte("late"), 0o644); err != nil {
					t.Error(err)
				}
			}
			return false
		})
		reached = changes >= point
		for _, name := range names {
			if reached && r.read(name) != "late" {
				t.Errorf("what was written to %s before change %d is lost", name, point)
			}
		}
	}
}

// Until all of a run's work is stored, none of it is applied. From then on, none is lost.
func TestEndOfRunSurvives(t *testing.T) {
	testenv.Tool(t, "bwrap")
	r := newTrial(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	r.sh("echo old >a; echo old >b; doorseal run --tier container --allow-unsealed -- true")
	r.save()
	for point, done := 1, false; !done; point++ {
		r.reset()
		moves := 0
		done = r.trace([]string{"run", "--tier", "container", "--allow-unsealed", "--", "sh", "-c", "echo new >a; echo new >b"}, func(call uint64) bool {
			if call == unix.SYS_RENAMEAT || call == unix.SYS_RENAMEAT2 {
				moves++
			}
			return moves == point
		})
		r.applyTheRest()
		if got := r.read("a") + r.read("b"); got != "new\nnew\n" && (got != "old\nold\n" || done) {
			t.Fatalf("killed before move %d, the files hold %q", point, got)
		}
	}
}

// importTrial has one advisory imported, and returns archives with others, and a count of those that are there.
func importTrial(t *testing.T) (r *trial, archives [2]string, advisories func() int) {
	t.Helper()
	r = newTrial(t)
	archive := func(ecosystem string) string {
		return advisorytest.Zip(t, advisorytest.Record{ID: "MAL-" + ecosystem, Ecosystem: ecosystem, Name: "planted", Introduced: "0"})
	}
	r.sh(`doorseal db import "$1"`, archive("npm"))
	return r, [2]string{archive("PyPI"), archive("Go")}, func() (n int) {
		index, err := advisory.Open()
		if err != nil {
			r.Fatal(err)
		}
		defer index.Close()
		if err := index.Verify(); err != nil {
			r.Fatal(err)
		}
		for _, ecosystem := range index.Ecosystems() {
			n += ecosystem.Advisories
		}
		return n
	}
}

func TestImportSurvives(t *testing.T) {
	r, archives, advisories := importTrial(t)
	r.survives(func() {
		if n := advisories(); n != 1 && n != 3 {
			r.Fatalf("there are %d advisories", n)
		}
		if r.sh(`doorseal db import "$@"`, archives[:]...); advisories() != 3 {
			r.Fatal("a second import does not complete the first")
		}
	}, "db", "import", archives[0], archives[1])
}

func TestImportsAtOnce(t *testing.T) {
	r, archives, advisories := importTrial(t)
	r.save()
	for range 3 {
		r.reset()
		r.together(nil, []string{"db", "import", archives[0]}, []string{"db", "status"}, []string{"db", "import", archives[1]})
		if n := advisories(); n != 3 {
			t.Fatalf("there are %d advisories", n)
		}
	}
}

func TestSealsAtOnce(t *testing.T) {
	r := hookTrial(t)
	r.sh("cp -r . ../other")
	r.save()
	seal, check := []string{"seal", "--yes"}, []string{"check"}
	for range 3 {
		r.reset()
		r.together(nil, seal, check, seal, append(seal, "../other"), check)
		r.sh("doorseal verify; doorseal verify ../other")
	}
}

func TestRestoresAtOnce(t *testing.T) {
	r, planted := restoreTrial(t)
	r.save()
	for range 3 {
		r.reset()
		r.together([]int{exitCouldNot}, slices.Repeat([][]string{{"restore", "--yes"}}, 3)...) // a plan may be overtaken
		r.sh("doorseal verify")
		r.wantNoLitter()
		for name, content := range planted {
			if !r.inQuarantine(name, content) {
				t.Fatalf("%s is not in quarantine", name)
			}
		}
	}
}

func TestWriteBacksAtOnce(t *testing.T) {
	r, apply := workTrial(t, beforeWork, work)
	r.save()
	wanted := r.sh(work + ";" + listing)
	for range 3 {
		r.reset()
		r.together([]int{exitCouldNot}, apply, apply, apply) // for the last, there may be no such work
		if got := r.sh(listing); got != wanted {
			t.Fatalf("the project holds\n%s", got)
		}
		r.applyTheRest()
	}
}
