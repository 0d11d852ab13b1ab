package agent

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/state"
	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
	"github.com/doorseal/doorseal/internal/wire"
)

const prompts, chat = ".claude/history.jsonl", ".claude/projects/p/chat.jsonl"

func newRun(t *testing.T) *History {
	history, err := For("claude").History("/project")
	sandboxtest.Must(t, err)
	return history
}

func firstRun(t *testing.T) *History {
	testenv.Home(t)
	t.Setenv("TMPDIR", t.TempDir())
	return newRun(t)
}

// archiveOf takes names, each followed by its content.
func archiveOf(t *testing.T, pairs ...string) *bytes.Buffer {
	var files []wire.HomeFile
	for pair := range slices.Chunk(pairs, 2) {
		files = append(files, wire.HomeFile{Name: pair[0], Data: []byte(pair[1]), Modified: time.Now()})
	}
	archive := new(bytes.Buffer)
	if err := pack(archive, files); err != nil {
		t.Error(err)
	}
	return archive
}

// kept returns a file as the next run finds it.
func kept(t *testing.T, name string) string {
	files, _ := newRun(t).Load()
	if i := slices.IndexFunc(files, func(f wire.HomeFile) bool { return f.Name == name }); i >= 0 {
		return string(files[i].Data)
	}
	return ""
}

func TestARunThatIsKilledLeavesItsHistory(t *testing.T) {
	run := firstRun(t)
	sandboxtest.Must(t, run.Save(archiveOf(t, prompts, "p\n", chat, "1\n")))
	sandboxtest.Must(t, run.Save(archiveOf(t, chat, "1\n2\n")))
	cut := archiveOf(t, chat, "1\n2\n3\n", prompts, strings.Repeat("p\n", 4096))
	if cut.Truncate(cut.Len() - 4096); run.Save(cut) == nil {
		t.Error("half an archive gave no error")
	}
	if kept(t, prompts) != "p\n" || kept(t, chat) != "1\n2\n3\n" || len(run.archives()) != 1 {
		t.Errorf("kept %q and %q in %q", kept(t, prompts), kept(t, chat), run.archives())
	}
}

func TestRunsAtOnceLoseNoLine(t *testing.T) {
	firstRun(t)
	var runs sync.WaitGroup
	for _, line := range []string{"a\n", "b\n", "c\n", "d\n"} {
		run := newRun(t)
		runs.Go(func() {
			for count := range 3 {
				if err := run.Save(archiveOf(t, chat, "start\n"+strings.Repeat(line, count))); err != nil {
					t.Error(err)
				}
			}
			if err := run.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	last := newRun(t)
	sandboxtest.Must(t, last.Close())
	lines := strings.Fields(kept(t, chat))
	if slices.Sort(lines); strings.Join(lines, "") != "aabbccddstart" || len(last.archives()) != 1 {
		t.Errorf("kept %q in %q", lines, last.archives())
	}
}

func TestHistoryFindsRoom(t *testing.T) {
	run := firstRun(t)
	var dirs []string
	_ = state.Store(func(place string) error { // it fails in each, to learn them all
		t.Cleanup(func() { _ = os.RemoveAll(place) })
		dirs = append(dirs, filepath.Join(place, historyFolder))
		return os.ErrPermission
	}, os.IsPermission)
	for _, dir := range dirs { // a file in its place fails each write, even of root
		sandboxtest.Must(t, os.MkdirAll(filepath.Dir(dir), 0o700))
		sandboxtest.Must(t, os.WriteFile(dir, nil, 0o600))
	}
	if run.Save(archiveOf(t, chat, "1\n")) == nil {
		t.Error("no room gave no error")
	}
	sandboxtest.Must(t, os.Remove(dirs[2]))
	sandboxtest.Must(t, run.Close())
	if got := kept(t, chat); got != "1\n" {
		t.Errorf("from a spare folder: got %q", got)
	}

	sandboxtest.Must(t, os.Remove(dirs[0]))
	sandboxtest.Must(t, newRun(t).Close())
	if all := run.archives(); len(all) != 1 || filepath.Dir(all[0]) != dirs[0] || kept(t, chat) != "1\n" {
		t.Errorf("with room again: kept %q in %q", kept(t, chat), all)
	}
}

func TestADamagedArchiveCostsNoOther(t *testing.T) {
	run := firstRun(t)
	sandboxtest.Must(t, run.Save(archiveOf(t, chat, "1\n2\n")))
	damaged := filepath.Join(run.state, historyFolder, run.name+"DAMAGED.v1.tar")
	sandboxtest.Must(t, os.WriteFile(damaged, []byte("not an archive"), 0o600))
	// The first release kept one archive, under this name.
	sandboxtest.Must(t, os.WriteFile(filepath.Join(run.state, historyFolder, run.name+"v1.tar"), archiveOf(t, prompts, "p\n").Bytes(), 0o600))
	sandboxtest.Must(t, run.Close())
	if _, err := run.Load(); err == nil || !strings.Contains(err.Error(), damaged) {
		t.Errorf("got %v, want the damaged archive's name", err)
	}
	if kept(t, chat) != "1\n2\n" || kept(t, prompts) != "p\n" {
		t.Errorf("kept %q and %q", kept(t, chat), kept(t, prompts))
	}
}
