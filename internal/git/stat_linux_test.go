package git

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/doorseal/doorseal/internal/state"
)

func stampsIn(dir string) Stamps {
	return func(name string) (state.Stamp, bool) {
		var stat unix.Stat_t
		err := unix.Lstat(filepath.Join(dir, name), &stat)
		return state.StampOf(&stat), err == nil
	}
}

func TestGitFindsTheSameChangesInACopy(t *testing.T) {
	if os.Getuid() != os.Getgid() {
		t.Skip("a copy's user and group have one number")
	}
	for name, c := range map[string]struct{ init, then string }{
		"plain":     {},
		"SHA-256":   {init: "--object-format=sha256"},
		"version 4": {then: "git update-index --index-version 4"},
		"split":     {then: "git update-index --split-index"},
		"sparse":    {then: "git sparse-checkout set --sparse-index near"},
		"announced": {then: "echo a >new; git add -N new; git update-index --assume-unchanged grown"},
	} {
		t.Run(name, func(t *testing.T) {
			r := repository(t, "git init -q "+c.init+` .; mkdir near far; for f in same hidden grown near/a far/a; do echo old >$f; done
				ln -s same link; touch -hd 2020-01-01 * */*; git add .; git commit -qm a; `+c.then+`
				echo new >other; touch -r hidden other; mv other hidden; echo more >>grown`)
			copied := t.TempDir()
			shell(t, r.root, "cp -a . "+copied)
			index, err := r.Index()
			if err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(copied+"/.git/index", r.MarkStale(index.Data, stampsIn(r.root)), 0o644); err != nil {
				t.Fatal(err)
			}
			if err := Own(copied).Restamp(uint32(os.Getuid()), stampsIn(copied)); err != nil {
				t.Fatal(err)
			}
			const look = "git diff-files --name-only; git ls-files -v --stage --sparse; git fsck --no-progress; git diff --name-only | grep hidden"
			if got, want := shell(t, copied, look), shell(t, r.root, look); got != want {
				t.Errorf("in the copy:\n%s\nin the original:\n%s", got, want)
			}
		})
	}
}
