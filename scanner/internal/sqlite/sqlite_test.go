package sqlite

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv/sqlitetest"
)

const filler = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < 2000) " +
	"INSERT INTO ItemTable SELECT 'other' || i, randomblob(i % 700) FROM n;\n"

func lookup(t *testing.T, file, wal []byte, key string) string {
	t.Helper()
	values, err := Lookup(file, wal, "ItemTable", key)
	if err != nil {
		t.Fatal(err)
	}
	return string(bytes.Join(values, []byte("|")))
}

func TestEveryPageAndValueSize(t *testing.T) {
	sizes := []int{0, 1, 460, 477, 478, 4040, 4061, 4062, 8200, 65500, 300_000}
	value := func(size int) string { return strings.Repeat("0123456789", size/10+1)[:size] }
	for _, pageSize := range []int{512, 4096, 65536} {
		script := fmt.Sprintf("PRAGMA page_size=%d; PRAGMA auto_vacuum=1; CREATE TABLE first(a);%s%s", pageSize, sqlitetest.ItemTable, filler)
		for _, size := range sizes {
			script += fmt.Sprintf("INSERT INTO ItemTable VALUES ('k%d', '%s');\n", size, value(size))
		}
		file, _ := sqlitetest.Make(t, script+"INSERT INTO ItemTable VALUES ('gone', 'x'); DELETE FROM ItemTable WHERE key = 'gone';")
		for _, size := range sizes {
			if got := lookup(t, file, nil, fmt.Sprint("k", size)); got != value(size) {
				t.Errorf("pages of %d: got %d bytes for a value of %d", pageSize, len(got), size)
			}
		}
		if got := lookup(t, file, nil, "gone"); got != "" {
			t.Errorf("a deleted row reads as %q", got)
		}
	}
}

func TestWriteAheadLog(t *testing.T) {
	set := func(value string) string { return "INSERT INTO ItemTable VALUES ('k', '" + value + "');\n" }
	start := "PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=0;" + sqlitetest.ItemTable
	for _, c := range []struct{ name, script, want string }{
		{"all in the log", set("one"), "one"},
		{"newer than the file", set("one") + "PRAGMA wal_checkpoint(TRUNCATE);" + set("two"), "two"},
		{"stale frames after a restart", set("one") + filler + set("two") + "PRAGMA wal_checkpoint(RESTART);" + set("three"), "three"},
		{"not committed", set("one") + "PRAGMA cache_size=2; BEGIN;" + set("two") + filler, "one"},
	} {
		if file, wal := sqlitetest.Make(t, start+c.script); len(wal) == 0 || lookup(t, file, wal, "k") != c.want {
			t.Errorf("%s: got %q from a log of %d bytes", c.name, lookup(t, file, wal, "k"), len(wal))
		}
	}
	file, wal := sqlitetest.Make(t, start+set("one")+set("two"))
	wal[len(wal)-1] ^= 1
	if got := lookup(t, file, wal, "k"); got != "one" {
		t.Errorf("a torn frame was taken: %q", got)
	}
}

func TestDamageIsAnErrorAndNoCrash(t *testing.T) {
	file, _ := sqlitetest.Make(t, "PRAGMA page_size=512;"+sqlitetest.ItemTable+
		"INSERT INTO ItemTable VALUES ('a', zeroblob(400)), ('b', zeroblob(400)), ('k', zeroblob(1500));")
	refused := 0
	for at := range file {
		for _, b := range []byte{0, 2, 0x7f, 0xff} {
			damaged := bytes.Clone(file)
			damaged[at] = b
			if _, err := Lookup(damaged, nil, "ItemTable", "k"); err != nil {
				refused++
			}
		}
		if _, err := Lookup(file[:at], nil, "ItemTable", "k"); err == nil && at < len(file)-512 {
			t.Fatalf("a file cut at %d of %d bytes was read", at, len(file))
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
