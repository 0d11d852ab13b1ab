package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/restore"
	"github.com/doorseal/doorseal/internal/safefile"
)

func TestKilledRestoreLosesNothing(t *testing.T) {
	project, _ := sealedProject(t)
	const files = 30
	content := func(i int) string { return plantedHook + strings.Repeat("\n", i) }
	name := func(i int) string { return fmt.Sprintf(".github/hooks/%d.json", i) }
	for i := range files {
		if err := safefile.WritePrivate(filepath.Join(project, name(i)), []byte(content(i))); err != nil {
			t.Fatal(err)
		}
	}
	for delay := time.Duration(0); ; delay += 3 * time.Millisecond {
		cmd := exec.Command("doorseal", "restore", "--yes", project)
		out, err := cmd.StdoutPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal("cannot start doorseal")
		}
		_, _ = out.Read(make([]byte, 1)) // the plan is shown just before it is applied
		time.Sleep(delay)
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()

		items, err := restore.List()
		if err != nil {
			t.Fatal(err)
		}
		held, left := map[string][]byte{}, 0
		for _, item := range items {
			if held[item.Name], err = item.Data(); err != nil {
				t.Fatal(err)
			}
		}
		for i := range files {
			data, err := os.ReadFile(filepath.Join(project, name(i)))
			if err == nil {
				left++
			} else {
				data = held[name(i)]
			}
			if string(data) != content(i) {
				t.Fatalf("killed after %s, %s is neither in place nor in quarantine", delay, name(i))
			}
		}
		if left == 0 {
			break
		}
		if delay > time.Second {
			t.Fatalf("%d files are never taken away", left)
		}
	}
	mustRun(t, "verify", project)
}
