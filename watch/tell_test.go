package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/restore"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
	"github.com/doorseal/doorseal/watch/internal/writer"
)

func TestARestoreIsNotNamedAsAnAttacksWriter(t *testing.T) {
	var events []Event
	w := &watcher{writers: writer.Start(), handle: func(e Event) { events = append(events, e) }}
	defer w.writers.Stop()
	tree, err := source.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w.writers.Cover(tree.Dir)
	restored := filepath.Join(tree.Dir, ".mcp.json")
	if err := os.WriteFile(restored, nil, 0o600); err != nil || w.writers.Of(restored) == nil {
		t.Skip("no writer is known without fanotify:", err)
	}
	step := &restore.Step{Path: ".mcp.json", Findings: []fact.Finding{{Rule: "download-exec", Path: ".mcp.json"}}}
	(&project{job: &job{w: w}}).tellOfSteps(tree, []*restore.Step{step})
	if len(events) != 2 || events[0].Kind != Finding || events[0].Writer != nil {
		t.Errorf("got %+v", events)
	}
}

func TestLedgerTellsOfEachFindingOnce(t *testing.T) {
	hostile := func(id, content string) fact.Finding {
		return fact.Finding{Rule: "download-exec", Fact: id, Fingerprint: content}
	}
	broken := func(content string) fact.Finding {
		return fact.Finding{Rule: "config-unreadable", Transient: true, Fact: "file", Fingerprint: content}
	}
	type found = []fact.Finding
	l, now := ledger{}, time.Now()
	for _, scan := range []struct {
		what     string
		after    time.Duration
		findings found
		told     string
		again    bool
	}{
		{"a hostile hook is told of at once", 0, found{hostile("1", "a")}, "a", false},
		{"its file is empty while it is saved", 0, nil, "", true},
		{"and it is back", settle / 2, found{hostile("1", "a")}, "", false},
		{"another is put before it", 0, found{hostile("1", "b"), hostile("2", "a")}, "b", false},
		{"both are removed", 0, nil, "", true},
		{"for good", settle, nil, "", false},
		{"so one that returns is news", 0, found{hostile("1", "a")}, "a", false},
		{"a file is half written", 0, found{hostile("1", "a"), broken("x")}, "", true},
		{"and then whole", settle / 2, found{hostile("1", "a")}, "", false},
		{"it breaks again", settle, found{hostile("1", "a"), broken("x")}, "", true},
		{"and keeps changing", settle / 2, found{hostile("1", "a"), broken("y")}, "", true},
		{"which does not put off the alert", settle / 2, found{hostile("1", "a"), broken("z")}, "z", false},
	} {
		now = now.Add(scan.after)
		fresh, again := l.update(scan.findings, now)
		told := ""
		for _, f := range fresh {
			told += f.Fingerprint
		}
		if told != scan.told || again.After(now) != scan.again {
			t.Errorf("%s: told of %q, again at %v", scan.what, told, again)
		}
	}
}
