// Package advisorytest makes OSV archives for tests.
package advisorytest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorseal/doorseal/internal/advisory"
)

// A Record is an advisory for one package. An ID that starts with "MAL-" makes it one of malware.
type Record struct {
	ID, Ecosystem, Name, Summary string
	Aliases, Versions            []string
	// Introduced opens a range, at "0" for the first version. Fixed or LastAffected closes it.
	Introduced, Fixed, LastAffected string
	// Severity is a database's own word, such as "MODERATE".
	Severity string
	// Modified is now, unless it is set.
	Modified  time.Time
	Withdrawn bool
}

// JSON returns the record as OSV writes it.
func (r Record) JSON() []byte {
	type object = map[string]any
	affected := object{"package": object{"ecosystem": r.Ecosystem, "name": r.Name}, "versions": r.Versions}
	if r.Introduced+r.Fixed+r.LastAffected != "" {
		events := []object{{"introduced": cmp.Or(r.Introduced, "0")}}
		if r.Fixed != "" {
			events = append(events, object{"fixed": r.Fixed})
		} else if r.LastAffected != "" {
			events = append(events, object{"last_affected": r.LastAffected})
		}
		affected["ranges"] = []object{{"type": "ECOSYSTEM", "events": events}}
	}
	record := object{
		"id": r.ID, "summary": r.Summary, "aliases": r.Aliases, "modified": cmp.Or(r.Modified, time.Now()).UTC(),
		"details": "Rotate all secrets at once.", "affected": []object{affected}, "database_specific": object{"severity": r.Severity},
	}
	if r.Withdrawn {
		record["withdrawn"] = record["modified"]
	}
	data, _ := json.Marshal(record) // these types always encode
	return data
}

// Archive returns a zip archive of JSON documents.
func Archive(t testing.TB, documents ...[]byte) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i, document := range documents {
		file, err := archive.Create(fmt.Sprintf("%d.json", i))
		if err == nil {
			_, err = file.Write(document)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// Zip writes an archive of the records to a temporary folder, and returns its path.
func Zip(t testing.TB, records ...Record) string {
	t.Helper()
	documents := make([][]byte, len(records))
	for i, r := range records {
		documents[i] = r.JSON()
	}
	path := filepath.Join(t.TempDir(), "all.zip")
	if err := os.WriteFile(path, Archive(t, documents...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Import imports the records into a throw-away state folder, which is the test's from then on.
func Import(t testing.TB, records ...Record) {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	if _, err := advisory.Import(nil, Zip(t, records...)); err != nil {
		t.Fatal(err)
	}
}

// Script is the command "osvzip ZIP FILE" for test scripts. The file holds a JSON array of [Record].
func Script(t testing.TB) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, args []string) {
		var records []Record
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[1])), &records))
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile(Zip(t, records...))), 0o600))
	}
}
