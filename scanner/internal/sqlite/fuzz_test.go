package sqlite

import (
	"bytes"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv/sqlitetest"
)

// FuzzLookup holds that a look-up changes no byte, and that a log with no valid header changes no answer.
func FuzzLookup(f *testing.F) {
	const rows = sqlitetest.ItemTable + "INSERT INTO ItemTable VALUES ('a', zeroblob(400)), ('b', zeroblob(400)), ('k', zeroblob(700));"
	for _, journal := range []string{"DELETE", "WAL"} {
		file, wal := sqlitetest.Make(f, "PRAGMA page_size=512; PRAGMA journal_mode="+journal+";"+rows)
		f.Add(file, wal)
	}
	f.Fuzz(func(t *testing.T, file, wal []byte) {
		before := bytes.Join([][]byte{file, wal}, nil)
		values, err := Lookup(file, wal, "ItemTable", "k")
		if err != nil && values != nil || !bytes.Equal(before, bytes.Join([][]byte{file, wal}, nil)) {
			t.Errorf("got %d values with %v, or the input changed", len(values), err)
		}
		plain, _ := Lookup(file, nil, "ItemTable", "k")
		if !bytes.HasPrefix(wal, []byte("\x37\x7f\x06")) && !bytes.Equal(bytes.Join(values, nil), bytes.Join(plain, nil)) {
			t.Errorf("got %q, and with no log %q", values, plain)
		}
	})
}
