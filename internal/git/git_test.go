package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/scanner/source"
)

// history has files that git packs as deltas, names that sort differently as folders, a link and tags.
const history = `
mkdir -p a/b 'sp ace' far
for n in $(seq 200); do : >far/$n; done
for i in 1 2 3; do
	seq 1 15000 | sed "${i}000s/$/x/" >a/b/long
	echo $i >a.txt; echo é >'sp ace/é'; : >empty; echo run >a/run; chmod +x a/run; ln -sf a/run link
	git add -A; git commit -qm $i; git branch b$i; git tag -am tag t$i
done
git tag file HEAD:a.txt
`

func shell(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, "sh"), "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.invalid",
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if strings.Contains(stderr.String(), "unknown option `ref-format") {
		t.Skip("this git is too old for reftables")
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return string(out)
}

// repository runs a script, and opens the repository that it ends in.
func repository(t testing.TB, script string) *Repo {
	t.Helper()
	testenv.Tool(t, "git")
	out := strings.Split(strings.TrimSpace(shell(t, t.TempDir(), script+"\npwd -P")), "\n")
	r, err := Open(out[len(out)-1], func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// agree checks a tree's names, modes and content against a tree of git's.
func agree(t *testing.T, r *Repo, tree *source.Tree, revision string) {
	t.Helper()
	var got []string
	err := fs.WalkDir(tree.Project, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		n, data, err := tree.Project.(files).read(name)
		hash := r.objects().hash.New()
		fmt.Fprintf(hash, "blob %d\x00%s", n.Size(), data)
		mode := map[fs.FileMode]string{0o644: "100644", 0o755: "100755", fs.ModeSymlink | 0o777: "120000"}[n.Mode()]
		got = append(got, fmt.Sprintf("%s blob %x\t%s", mode, hash.Sum(nil), name))
		return err
	})
	want := strings.Split(strings.TrimSuffix(shell(t, r.root, "git --no-replace-objects ls-tree -rz "+revision), "\x00"), "\x00")
	slices.Sort(got)
	if slices.Sort(want); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: got %q, %v\nwant %q", revision, got, err, want)
	}
}

func TestAgreesWithGit(t *testing.T) {
	const change = "; echo new >a/new; git add a/new; git rm -q empty; echo 9 >a.txt; git add a.txt; echo unstaged >a.txt"
	for name, c := range map[string]struct{ init, then string }{
		"loose":      {"", change[1:] + "; touch later; git add -N later"},
		"packed":     {"", "git gc -q --aggressive" + change},
		"id deltas":  {"", "git -c repack.useDeltaBaseOffset=false -c pack.indexVersion=2 repack -qadf"},
		"big offset": {"", "git gc -q; cd .git/objects/pack; rm -f *.idx *.rev; git index-pack --index-version=2,64 *.pack; cd ../../.."},
		"index 4":    {"", "git update-index --index-version 4" + change},
		"split":      {"", "git config splitIndex.maxPercentChange 100; git config core.splitIndex true; git update-index --split-index; git rm -rq far" + change + "; ls .git/sharedindex.*"},
		"sparse":     {"", "git sparse-checkout set --cone --sparse-index a" + change},
		"worktree":   {"", "git worktree add -q --detach w b2; cd w" + change},
		"alternates": {"", "git clone -qs . c; cd c; git branch b1 origin/b1" + change},
		"replaced":   {"", "git replace b1 b2"},
		"sha256":     {"--object-format=sha256", "git gc -q" + change},
		"reftable":   {"--ref-format=reftable", "seq 500 | sed 's,.*,create refs/heads/n& HEAD,' | git update-ref --stdin; git pack-refs; git branch -qD b2; git worktree add -q w t2; cd w"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := repository(t, "git init -q "+c.init+history+c.then)
			staged, err := r.Staged()
			if err != nil {
				t.Fatal(err)
			}
			agree(t, r, staged, "$(git write-tree)")

			r = Find(r.root)
			for _, revision := range []string{"HEAD", "HEAD^", "t3~2", "t2^1^0", "b1", "refs/tags/t1", shell(t, r.root, "git rev-parse b1")[:9]} {
				tree, err := r.TreeAt(revision)
				if err != nil {
					t.Fatal(err)
				}
				agree(t, r, tree, revision)
			}

			all, err := r.AllRefs()
			var got []string
			for _, refs := range all {
				got = append(got, refs.Names...)
			}
			want := strings.Fields(shell(t, r.root, "git for-each-ref --format='%(refname)' | grep -v -e /HEAD -e /file -e /replace/"))
			if slices.Sort(got); err != nil || len(all) != 3 || !slices.Equal(got, want) {
				t.Errorf("got %d snapshots of %q, %v; want 3 of %q", len(all), got, err, want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	const blob = "b=$(echo x | git hash-object -w --stdin); "
	for want, script := range map[string]string{
		"more than one branch": "git branch x b1; git tag x b2",
		"no such branch":       "true",
		"shallow, and lacks x": "git clone -q --depth 1 file://$PWD c; cd c",
		"repeated":             blob + `git tag x $(printf "100644 blob $b\ta\n100644 blob $b\ta\n" | git mktree)`,
		"impossible":           blob + `git tag x $(printf "100644 blob $b\t..\n" | git mktree)`,
		"10 million":           `t=$(git write-tree); for i in $(seq 9); do t=$(seq 9 | sed "s/^/040000 tree $t\t/" | git mktree); done; git tag x $t`,
		"this clone lacks it":  "git tag x; rm -f .git/objects/$(git rev-parse HEAD:a | sed 's,..,&/,')",
		"not a regular file":   "git tag x; f=.git/objects/$(git rev-parse HEAD | sed 's,..,&/,'); rm -f $f; mkfifo $f",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := repository(t, "git init -q"+history+script)
			if _, err := r.TreeAt("x"); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestLinksStayInTheTree(t *testing.T) {
	r := repository(t, "git init -q r; echo secret >out; cd r; mkdir p; echo top >top; ln -s $HOME/out p/abs; ln -s ../top p/up; git add -A; cd p")
	tree, err := r.Staged()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"abs", "up", "../top", "~/out"} {
		if _, err := tree.Read(name); !errors.Is(err, source.ErrLeavesTree) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestSubmodulesAreReadAtTheirCommit(t *testing.T) {
	r := repository(t, `git init -q; git init -q .claude; cd .claude; echo recorded >f; git add f; git commit -qm 1; cd ..
git add .claude; git update-index --add --cacheinfo 160000,$(git -C .claude rev-parse HEAD),absent; echo later >.claude/f; git -C .claude commit -qam 2`)
	tree, err := r.Staged()
	if err != nil {
		t.Fatal(err)
	}
	if file, err := tree.Read(".claude/f"); err != nil || string(file.Data) != "recorded\n" {
		t.Errorf("got %v, %v", file, err)
	}
	if entries, err := tree.ReadDir("absent"); err != nil || len(entries) > 0 {
		t.Errorf("got %v, %v", entries, err)
	}
}

// TestDamage flips bytes throughout each binary file. No content may come out wrong, and nothing may crash.
func TestDamage(t *testing.T) {
	r := repository(t, "git init -q"+history+"git gc -q; git update-index --index-version 4; git config core.splitIndex true; git rm -q empty; git rm -q link")
	head := r.Head()
	want, err := r.File(head, "a/b/long")
	names, _ := filepath.Glob(filepath.Join(r.gitDir, "*index*"))
	packs, _ := filepath.Glob(filepath.Join(r.gitDir, "objects", "pack", "*.[pi]*"))
	if err != nil || len(names) < 2 || len(packs) < 2 {
		t.Fatal(err, names, packs)
	}
	for _, name := range slices.Concat(names, packs) {
		whole, _ := os.ReadFile(name)
		write := func(data []byte) {
			if err := errors.Join(os.Remove(name), os.WriteFile(name, data, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		for at := 0; at < len(whole); at += 1 + len(whole)/100 {
			write(slices.Concat(whole[:at], []byte{^whole[at]}, whole[at+1:]))
			_, _ = Find(r.root).Staged()
			if got, err := Find(r.root).File(head, "a/b/long"); err == nil && !bytes.Equal(got, want) {
				t.Errorf("%s, byte %d: wrong content", filepath.Base(name), at)
			}
		}
		write(whole)
	}
}
