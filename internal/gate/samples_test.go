package gate

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/ruletest"
	"github.com/doorseal/doorseal/internal/testenv/sourcetest"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

// The property tests draw from fixed seeds. DOORSEAL_PROPERTY_SCALE=N tries N times
// as much, and DOORSEAL_PROPERTY_SEED=N tries something else.
func propertySetting(name string) int {
	n, _ := strconv.Atoi(os.Getenv("DOORSEAL_PROPERTY_" + name)) // unset means the least
	return max(n, 1)
}

func draw[V any](from *rapid.Generator[V], nth int) V {
	return from.Example(propertySetting("SEED")<<20 + nth)
}

// some draws n of the items, or more in a long run.
func some[V any](n int, items []V) []V {
	if n *= propertySetting("SCALE"); n >= len(items) {
		return items
	}
	picked := make([]V, n)
	for i := range picked { // one from each stretch, as rapid favours small numbers
		stretch := items[i*len(items)/n : (i+1)*len(items)/n]
		picked[i] = stretch[draw(rapid.Uint64Min(1<<32), len(items)+i)%uint64(len(stretch))]
	}
	return picked
}

// A sample is a tree to try properties on.
type sample struct {
	name string
	// with returns the tree with nothing cached, and with one file's content replaced unless path is empty.
	with func(path string, data []byte) *source.Tree
}

func folderSample(name string, tree *source.Tree) sample {
	return sample{name, func(path string, data []byte) *source.Tree {
		if path == "" {
			return tree.With(nil)
		}
		resolved, info, _ := tree.Resolve(path) // it has been read
		return tree.With(source.Changes{tree.HostPath(resolved): {Data: data, Mode: info.Mode()}})
	}}
}

// eachSource plays a property on the adapters' cases, on n of the rules' cases, and on what fromCorpus makes of the corpus.
func eachSource(t *testing.T, n int, fromCorpus func(*testing.T) []sample, play func(*testing.T, []sample)) {
	t.Run("adapters", func(t *testing.T) { play(t, adapterSamples(t)) })
	t.Run("rules", func(t *testing.T) { play(t, ruleSamples(t, n)) })
	t.Run("corpus", func(t *testing.T) { play(t, fromCorpus(t)) })
}

func adapterSamples(t *testing.T) (samples []sample) {
	for _, file := range caseFiles(t, "../../scanner/internal/adapter/*/cases.txtar") {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		samples = append(samples, folderSample(ruleOf(file), sourcetest.Tree(t, archive.Files)))
	}
	return samples
}

// ruleSamples leaves out the cases that are about size.
func ruleSamples(t *testing.T, n int) (samples []sample) {
	var cases []ruletest.Case
	for _, file := range slices.Concat(caseFiles(t, ruleCases), caseFiles(t, independentCases)) {
		for _, c := range ruletest.Read(t, file) {
			if !slices.ContainsFunc(c.Files, func(f txtar.File) bool { return strings.Contains(string(f.Data), `00*"`) }) {
				c.Name = fmt.Sprintf("%s/%s %.60q", ruleOf(file), stem(file), c.Name)
				cases = append(cases, c)
			}
		}
	}
	for _, c := range some(n, cases) {
		samples = append(samples, folderSample(c.Name, sourcetest.Tree(t, c.Files)))
	}
	return samples
}

// corpusFiles holds the corpus's regular files, read once for all the properties.
var corpusFiles struct {
	sync.Once
	fstest.MapFS
}

func corpus(t *testing.T) fstest.MapFS {
	path := testenv.Shared(t, "corpus/repos.tar.gz")
	corpusFiles.Do(func() {
		must := folder{T: t}.must
		packed, err := os.ReadFile(path)
		must(err)
		unpacked, err := gzip.NewReader(bytes.NewReader(packed))
		must(err)
		files, archive := fstest.MapFS{}, tar.NewReader(unpacked)
		for header, err := archive.Next(); !errors.Is(err, io.EOF); header, err = archive.Next() {
			if must(err); header.Typeflag == tar.TypeReg {
				data, err := io.ReadAll(archive)
				must(err)
				files[strings.TrimPrefix(header.Name, "repos/")] = &fstest.MapFile{Data: data, Mode: header.FileInfo().Mode()}
			}
		}
		corpusFiles.MapFS = files
	})
	return corpusFiles.MapFS
}

// repositories returns n whole repositories of the corpus, of those with a file that fits a pattern.
func repositories(n int, pattern string) func(*testing.T) []sample {
	return func(t *testing.T) (samples []sample) {
		holding := map[string]bool{}
		for name := range corpus(t) {
			if repository, own, _ := strings.Cut(name, "/"); text.Match(pattern, own) {
				holding[repository] = true
			}
		}
		for _, name := range some(n, slices.Sorted(maps.Keys(holding))) {
			copied := folder{t, t.TempDir()}
			files, err := corpus(t).Sub(name)
			copied.must(err)
			copied.must(os.CopyFS(copied.dir, files))
			tree := copied.tree()
			tree.Home = t.TempDir()
			samples = append(samples, folderSample(name, tree))
		}
		return samples
	}
}

// loneFiles returns n of the corpus's files that have a format, each as a project of its own.
func loneFiles(n int) func(*testing.T) []sample {
	return func(t *testing.T) (samples []sample) {
		files := corpus(t)
		for _, name := range some(n, slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return formatOf(name) == nil })) {
			repository, own, _ := strings.Cut(name, "/")
			samples = append(samples, sample{repository, func(path string, data []byte) *source.Tree {
				if path == "" {
					data = files[name].Data
				}
				return &source.Tree{Project: fstest.MapFS{own: {Data: data}}}
			}})
		}
		return samples
	}
}

// A subject is a file that a sample's scan read.
type subject struct {
	sample
	path    string
	data    []byte
	scanned *scanner.Result
}

func (s subject) String() string { return s.name + ": " + s.path }

func (s subject) has(fits func(fact.Fact) bool) bool {
	return slices.ContainsFunc(s.scanned.Facts, func(f fact.Fact) bool { return f.Path == s.path && fits(f) })
}

func (s subject) scanWith(data []byte) *scanner.Result { return firm(s.with(s.path, data)) }

// subjects returns the files that fit, and were read with no problem.
func subjects(t *testing.T, samples []sample, fits func(subject) bool) (found []subject) {
	for _, from := range samples {
		tree := from.with("", nil)
		scanned := firm(tree)
		for _, f := range scanned.Files {
			if file, err := tree.Read(f.Path); err == nil && !f.Outside {
				s := subject{from, f.Path, file.Data, scanned}
				if !s.has(func(f fact.Fact) bool { return f.Kind == fact.Problem }) && fits(s) {
					found = append(found, s)
				}
			}
		}
	}
	if len(found) == 0 {
		t.Skip("this draw holds no file to try the property on")
	}
	return found
}

// driftBetween seals one scan, through the lock's text, and holds another to it. Unlike
// a personal seal, it keeps every entry of the home, so that the home's cases count in full.
func driftBetween(t *testing.T, before, after *scanner.Result) []fact.Fact {
	shared := func(scanned *scanner.Result) attest.Content {
		content := attest.Content{Facts: slices.Clone(scanned.Facts), Files: slices.Clone(scanned.Files)}
		for i := range content.Facts {
			content.Facts[i].Scope = fact.Project
		}
		for i := range content.Files {
			content.Files[i].Personal = false
		}
		return content
	}
	sealed, err := attest.ParseLock(attest.NewLock("", shared(before)).Format())
	if err != nil {
		t.Fatal(err)
	}
	return attest.Diff(sealed, shared(after))
}

// difference returns the lines that only one of two lists has, or "" if there are none.
func difference(want, got []string) string {
	count := map[string]int{}
	for _, line := range want {
		count[line]--
	}
	for _, line := range got {
		count[line]++
	}
	var b strings.Builder
	for _, line := range slices.Sorted(maps.Keys(count)) {
		if count[line] != 0 {
			fmt.Fprintf(&b, "\n\t%+d %.400s", count[line], line)
		}
	}
	return b.String()
}
