package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/advisory/advisorytest"
	"github.com/doorseal/doorseal/internal/testenv"
)

// TestDB runs its scripts with a mirror on loopback, which serves their folder "mirror".
func TestDB(t *testing.T) {
	params := scriptParams(testenv.Data(t, "cli/db"))
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		mirror := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(env.WorkDir, "mirror"))))
		env.Defer(mirror.Close)
		env.Setenv("DOORSEAL_OSV_MIRROR", mirror.URL)
		return setup(env)
	}
	params.Cmds["osvzip"] = advisorytest.Script(t)
	testscript.Run(t, params)
}

// generatedArchive writes n records for npm, shaped like OSV's: nine in ten are of malware, and each has some 2 kB of prose.
func generatedArchive(t testing.TB, n int) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "all.zip"))
	if err != nil {
		t.Fatal(err)
	}
	archive := zip.NewWriter(file)
	prose := fmt.Appendf(nil, `"details":"%s`, strings.Repeat("The package was found to hold code that it should not. ", 36))
	for i := range n {
		r := advisorytest.Record{ID: fmt.Sprint("MAL-2026-", i), Ecosystem: "npm", Name: fmt.Sprint("planted-", i), Introduced: "0"}
		if i%10 == 0 { // two for each of the names that a lockfile may hold
			r = advisorytest.Record{ID: fmt.Sprint("GHSA-", i), Ecosystem: "npm", Name: fmt.Sprint("library-", i/20), Fixed: "1.0.0", Severity: "HIGH"}
		}
		r.Summary, r.Aliases = "Something is wrong in "+r.Name, []string{fmt.Sprint("CVE-2026-", i)}
		w, err := archive.Create(r.ID + ".json")
		if err == nil {
			_, err = w.Write(bytes.Replace(r.JSON(), []byte(`"details":"`), prose, 1))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(archive.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

// wholeAdvisories returns how many there are, once all of them have been read.
func wholeAdvisories(t *testing.T) int {
	t.Helper()
	index, err := advisory.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer index.Close()
	if err := index.Verify(); err != nil || len(index.Ecosystems()) != 1 {
		t.Fatalf("got %v, %v", index.Ecosystems(), err)
	}
	return index.Ecosystems()[0].Advisories
}

func TestAnInterruptedImportLeavesWholeData(t *testing.T) {
	const many = 3000
	testenv.Home(t)
	small, large := generatedArchive(t, 1), generatedArchive(t, many)
	folder, _ := advisory.Folder()
	reset := func() {
		if _, err := advisory.Import(nil, small); err != nil {
			t.Fatal(err)
		}
		if left, _ := os.ReadDir(folder); len(left) != 2 {
			t.Fatalf("more is left than the index and its lock: %v", left)
		}
	}
	for _, stage := range []string{"spool", "index"} {
		reset()
		cmd := exec.Command("doorseal", "db", "import", large)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for ; len(ended) == 0; time.Sleep(100 * time.Microsecond) {
			if _, err := os.Stat(filepath.Join(folder, "work", stage)); err == nil {
				_ = cmd.Process.Kill() // it may have ended
			}
		}
		if n := wholeAdvisories(t); n != 1 && n != many {
			t.Errorf("killed at the %s: %d advisories", stage, n)
		}
	}
	if reset(); runtime.GOOS == "windows" {
		return
	}
	// A limit on the size of files stands in for a full disk.
	out, err := exec.Command("sh", "-c", `trap '' XFSZ; ulimit -f 100; exec doorseal db import "$0"`, large).CombinedOutput()
	if err == nil || !bytes.Contains(out, []byte("cannot store the advisories")) || wholeAdvisories(t) != 1 {
		t.Errorf("got %v: %s", err, out)
	}
}
