package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/doorseal/doorseal/internal/advisory/advisorytest"
)

// TestMain puts this test's own binary on the PATH as doorseal-osv.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"doorseal-osv": main}) }

func TestScripts(t *testing.T) {
	bin := t.TempDir()
	build := exec.Command("go", "build", "-o", bin, "../doorseal")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the audit asked for %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(env.Vars, "HOME="+home, "USERPROFILE="+home, "DOORSEAL_SYSTEM_ROOT="+filepath.Join(env.WorkDir, "system"),
				"BIN="+bin, "PATH="+bin+string(os.PathListSeparator)+env.Getenv("PATH"),
				"HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL, "GIT_CONFIG_NOSYSTEM=1")
			return os.Mkdir(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"osvzip": advisorytest.Script(t), "status": expectStatus},
	})
}

// status N PROGRAM ARG…: runs a program, and checks its exact exit status.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit := (*exec.ExitError)(nil); !errors.As(err, &exit) || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
