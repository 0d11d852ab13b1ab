// Package sqlitetest makes databases with the real sqlite3.
package sqlitetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv"
)

// ItemTable is how VS Code makes its table.
const ItemTable = "CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);\n"

// Make runs a script, and returns the database and its log as they stand at its end, while still open.
func Make(t testing.TB, script string) (file, wal []byte) {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.Command(testenv.Tool(t, "sqlite3"), "-bail", "-init", os.DevNull, "live")
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(script + "\n.shell cp live copy; test ! -e live-wal || cp live-wal copy-wal\n")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("sqlite3: %v: %s", err, output)
	}
	file, err := os.ReadFile(filepath.Join(dir, "copy"))
	if err != nil {
		t.Fatal(err)
	}
	wal, _ = os.ReadFile(filepath.Join(dir, "copy-wal")) // not every database has one
	return file, wal
}
