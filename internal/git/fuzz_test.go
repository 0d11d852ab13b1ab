package git

import (
	"bytes"
	"compress/zlib"
	"crypto"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const smallHistory = `
mkdir a; for i in 1 2; do seq 1 6$i >a/b; echo $i >c; git add -A; git commit -qm $i; git tag -am tag t$i; done
`

func load(tb testing.TB, pattern ...string) []byte {
	tb.Helper()
	names, _ := filepath.Glob(filepath.Join(pattern...))
	if len(names) == 0 {
		tb.Fatalf("there is no %v", pattern)
	}
	return []byte(readText(names[0]))
}

func replace(t *testing.T, name string, data []byte) {
	t.Helper()
	_ = os.Remove(name) // git's files are read-only
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// FuzzIndex holds that an index yields whole entries, or an error and then hides no file.
func FuzzIndex(f *testing.F) {
	r := repository(f, "git init -q"+smallHistory)
	for _, change := range []string{":", "echo >d; git add -N d", "git update-index --index-version 4", "git update-index --split-index; git rm -q c"} {
		shell(f, r.root, change)
		f.Add(load(f, r.indexFile))
	}
	f.Fuzz(func(t *testing.T, index []byte) {
		replace(t, r.indexFile, index)
		fresh := Find(r.root)
		entries, err := fresh.readIndex()
		if _, stagedErr := fresh.Staged(); err != nil && (stagedErr == nil || !fresh.Tracked("any") || fresh.InIndex("c")) {
			t.Errorf("an index that gives %v was believed", err)
		}
		for _, e := range entries {
			if len(e.id) != crypto.SHA1.Size() {
				t.Errorf("got %+v", e)
			}
		}
	})
}

// FuzzPack holds that damage to a pack never changes what an object holds, and that damage to its index ends.
func FuzzPack(f *testing.F) {
	r := repository(f, "git init -q"+smallHistory+"git gc -q")
	name, head := r.objects().packs[0].name, r.Head()
	want, err := r.File(head, "a/b")
	if err != nil {
		f.Fatal(err)
	}
	wholeIndex := load(f, name+".idx")
	f.Add(load(f, name+".pack"), wholeIndex)
	f.Fuzz(func(t *testing.T, pack, index []byte) {
		replace(t, name+".pack", pack)
		replace(t, name+".idx", index)
		fresh := Find(r.root)
		_, _ = fresh.TreeAt(head[:6] + "~1")
		if got, err := fresh.File(head, "a/b"); err == nil && bytes.Equal(index, wholeIndex) && !bytes.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

// FuzzDelta holds that a delta yields the size that it states, or nothing.
func FuzzDelta(f *testing.F) {
	f.Add([]byte("abcdef"), []byte("\x06\x05\x91\x01\x03\x02xy"))
	f.Fuzz(func(t *testing.T, base, delta []byte) {
		data, err := patch(base, delta)
		if err != nil {
			return
		}
		from, n := binary.Uvarint(delta)
		if to, _ := binary.Uvarint(delta[n:]); from != uint64(len(base)) || to != uint64(len(data)) {
			t.Errorf("a delta from %d to %d bytes made %d of %d", from, to, len(data), len(base))
		}
	})
}

// FuzzObject holds that a loose object is read as it was written, and that no tree has a name that leaves it.
func FuzzObject(f *testing.F) {
	r := repository(f, "git init -q"+smallHistory)
	name := strings.Repeat("a", 40)
	for _, revision := range []string{"HEAD", "HEAD:", "t1"} {
		found, err := r.objects().read(r.objects().parse(strings.TrimSpace(shell(f, r.root, "git rev-parse "+revision))))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(found.kind, found.data)
	}
	f.Add("tree", []byte("40000 self\x00"+strings.Repeat("\xaa", 20)))
	f.Add("tag", []byte("object "+name))
	shell(f, r.root, "mkdir -p .git/objects/aa")
	f.Fuzz(func(t *testing.T, kind string, data []byte) {
		var loose bytes.Buffer
		zipped := zlib.NewWriter(&loose)
		if _, err := fmt.Fprintf(zipped, "%s %d\x00%s", kind, len(data), data); errors.Join(err, zipped.Close()) != nil {
			t.Fatal(err)
		}
		replace(t, filepath.Join(r.gitDir, "objects", "aa", name[2:]), loose.Bytes())
		fresh := Find(r.root)
		if got, err := fresh.objects().read(fresh.objects().parse(name)); slices.Contains([]string{"commit", "tree", "tag"}, kind) && !bytes.Equal(got.data, data) {
			t.Errorf("got %q, %v", got.data, err)
		}
		if tree, err := fresh.TreeAt(name); err == nil {
			entries, _ := fs.ReadDir(tree.Project, ".")
			for _, e := range entries {
				if slices.Contains([]string{"", ".", ".."}, e.Name()) || strings.Contains(e.Name(), "/") {
					t.Errorf("the tree holds %q", e.Name())
				}
			}
		}
	})
}

// FuzzRevision holds that whatever the refs say, a revision is an error or a whole name, and "^0" changes nothing.
func FuzzRevision(f *testing.F) {
	r := repository(f, "git init -qb main"+smallHistory+"git pack-refs --all")
	for _, revision := range []string{"HEAD~1", "t2^1^0", "refs/heads/main", r.Head()[:7], "../config"} {
		f.Add(revision, load(f, r.gitDir, "HEAD"), load(f, r.gitDir, "packed-refs"))
	}
	f.Fuzz(func(t *testing.T, revision string, head, packed []byte) {
		replace(t, filepath.Join(r.gitDir, "HEAD"), head)
		replace(t, filepath.Join(r.gitDir, "packed-refs"), packed)
		fresh := Find(r.root)
		_, _ = fresh.AllRefs()
		got, err := fresh.revision(revision)
		if same, _ := fresh.revision(revision + "^0"); err == nil && (len(got) != crypto.SHA1.Size() || same != got) {
			t.Errorf("got %q, and with ^0 %q", got, same)
		}
	})
}

// FuzzReftable holds that a table yields only whole values, and that reading it again changes none.
func FuzzReftable(f *testing.F) {
	const records = "\x00\x23HEAD\x00\x0crefs/heads/a" + "\x00\x61refs/heads/a\x00aaaaaaaaaaaaaaaaaaaa" + "\x0b\x08b\x00"
	f.Add(slices.Concat([]byte("REFT\x01"), make([]byte, 19), []byte{'r', 0, 0, byte(30 + len(records))}, []byte(records), []byte{0, 0}))
	f.Fuzz(func(t *testing.T, table []byte) {
		refs := map[string]string{}
		if readReftable(table, crypto.SHA1.Size(), refs) != nil {
			return
		}
		for name, value := range refs {
			if len(value) != 2*crypto.SHA1.Size() && !strings.HasPrefix(value, symbolic) {
				t.Errorf("%q is %q", name, value)
			}
		}
		if again := maps.Clone(refs); readReftable(table, crypto.SHA1.Size(), again) != nil || !maps.Equal(refs, again) {
			t.Errorf("got %v, then %v", refs, again)
		}
	})
}

// FuzzIgnore holds that the last line decides, whatever comes before it.
func FuzzIgnore(f *testing.F) {
	f.Add("*.json\n!/a/\n**/b/**\n[a-\\\n{a,b} \r\n# c", "a/b/c.json")
	f.Fuzz(func(t *testing.T, rules, name string) {
		ignores := func(rules, name string) bool {
			top := &Ignores{host: filepath.Join(os.DevNull, "none"), dir: ".", whole: func() bool { return false }}
			top.add(rules)
			r := &Repo{prefix: ".", ignores: map[string]*Ignores{".": top}}
			return r.ignored(name, false)
		}
		if fs.ValidPath(name) && name != "." && (!ignores(rules+"\n*", name) || ignores(rules+"\n!*", name)) {
			t.Errorf("the last line did not decide on %q", name)
		}
	})
}
