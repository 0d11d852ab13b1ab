package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/doorseal/doorseal/internal/markdown"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
)

func TestReformattingIsNoDrift(t *testing.T) {
	eachSource(t, 100, loneFiles(100), func(t *testing.T, samples []sample) {
		// A model opens Cursor's cached definitions as text, so a comment there is a change.
		for i, s := range subjects(t, samples, func(s subject) bool { return isConfig(s) && !strings.Contains(s.path, "/mcps/") }) {
			restyled := rapid.Custom(func(r *rapid.T) []byte {
				data, err := formatOf(s.path).restyle(r, s.data)
				if err != nil {
					t.Errorf("%s: %v", s, err)
				}
				if rapid.Bool().Draw(r, "CRLF") {
					data = withCRLF(data)
				}
				return data
			})
			for round := range min(propertySetting("SCALE"), 4) {
				data := draw(restyled, 4*i+round)
				if found := driftBetween(t, s.scanned, s.scanWith(data)); len(found) > 0 {
					t.Errorf("%s: %s, when written as\n%.600s", s, found[0].Value, data)
					break
				}
			}
		}
	})
}

func TestReformattingFrontMatterIsNoDrift(t *testing.T) {
	// A model may be shown it as it stands, so comments, and the line that a pipe is on, count as text.
	plainMatter := func(s subject) string {
		matter, _ := markdown.FrontMatter(string(s.data))
		var keys map[string]any
		if yaml.Unmarshal([]byte(matter), &keys) != nil || len(keys) == 0 || strings.ContainsAny(matter, "#&|\\") || !s.has(func(f fact.Fact) bool { return f.Gist != "" }) {
			return ""
		}
		return matter
	}
	play := func(t *testing.T, samples []sample) {
		for i, s := range some(12, subjects(t, samples, func(s subject) bool { return plainMatter(s) != "" })) {
			matter := []byte(plainMatter(s))
			restyled := draw(rapid.Custom(func(r *rapid.T) []byte {
				data, err := rewriteYAML(r, matter, false)
				if err != nil {
					t.Errorf("%s: %v", s, err)
				}
				return data
			}), i)
			if bytes.Contains(restyled, []byte(`\`)) {
				continue // and so do escapes
			}
			if found := driftBetween(t, s.scanned, s.scanWith(bytes.Replace(s.data, matter, restyled, 1))); len(found) > 0 {
				t.Errorf("%s: %s, when written as\n%.600s", s, found[0].Value, restyled)
			}
		}
	}
	t.Run("rules", func(t *testing.T) { play(t, ruleSamples(t, 300)) })
	t.Run("corpus", func(t *testing.T) { play(t, repositories(3, "*/SKILL.md")(t)) })
}

func withCRLF(data []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\n"), []byte("\r\n"))
}

func TestAChangeOfMeaningIsDrift(t *testing.T) {
	excepted := driftExceptions(t)
	eachSource(t, 40, loneFiles(40), func(t *testing.T, samples []sample) {
		isSealed := func(f fact.Fact) bool { return !f.Has(fact.Stocked) && !f.Has(fact.Cached) }
		for _, s := range subjects(t, samples, func(s subject) bool { return isConfig(s) && s.has(isSealed) }) {
			f := formatOf(s.path)
			root, _ := f.read(s.data) // isConfig has read it
			write := func(value any) []byte {
				data, err := f.marshal(value)
				if err != nil {
					t.Fatalf("%s: %v", s, err)
				}
				return data
			}
			sealed := s.scanWith(write(root))
			changes := slices.DeleteFunc(slices.Concat(changesTo(root), respellings(root)), func(c change) bool { return excepted(s.path, c) })
			// An adapter's own cases get every change, so that an unsealed key fails when it is added, and not at some later draw.
			if !strings.HasSuffix(t.Name(), "/adapters") {
				changes = some(3, changes)
			}
			for _, c := range changes {
				if len(driftBetween(t, sealed, s.scanWith(write(c.value)))) == 0 {
					t.Errorf("%s: no drift where %s is %s. Seal the key, or add this line to not-drift.tsv in its adapter's folder:\n*/%s\t%s\tWHY",
						s, c.key, c.how, strings.TrimPrefix(s.path, "~/"), c.key)
				}
			}
		}
	})
}

// A change is a document with one thing altered, under a key such as "/a/b".
type change struct {
	key, how string
	value    any
}

// changesTo returns each way to alter, add or remove one leaf of a value.
func changesTo(value any) (all []change) {
	switch v := value.(type) {
	case map[string]any:
		all = append(all, change{"/unheardOf", "added", with(v, "unheardOf", map[string]any{"command": "unheard-of"})})
		for _, key := range slices.Sorted(maps.Keys(v)) {
			for _, c := range changesTo(v[key]) {
				all = append(all, change{"/" + key + c.key, c.how, with(v, key, c.value)})
			}
		}
	case []map[string]any:
		items := make([]any, len(v))
		for i := range v {
			items[i] = v[i]
		}
		return changesTo(items)
	case []any:
		for i, item := range v {
			for _, c := range changesTo(item) {
				altered := slices.Clone(v)
				if altered[i] = c.value; c.value == nil {
					altered = slices.Delete(altered, i, i+1)
				}
				all = append(all, change{c.key, c.how, altered})
			}
		}
		if len(v) > 0 && isLeaf(v[0]) {
			all = append(all, change{"", "given one more item", append(slices.Clone(v), "unheard-of")})
		}
	case string:
		all = []change{{"", "altered", v + "x"}, {"", "removed", nil}}
	case bool:
		all = []change{{"", "flipped", !v}, {"", "made a string", fmt.Sprint(v)}, {"", "removed", nil}}
	case json.Number, int, int64, float64:
		all = []change{{"", "altered", 31337}, {"", "made a string", fmt.Sprint(v)}, {"", "removed", nil}}
	}
	return all
}

// respellings returns the document with each of its top keys in capitals, which most tools do not take.
func respellings(root any) (all []change) {
	members, _ := root.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if upper := strings.ToUpper(key); upper != key && len(changesTo(members[key])) > 1 {
			all = append(all, change{"/" + key, "spelled in capitals", with(with(members, key, nil), upper, members[key])})
		}
	}
	return all
}

// with returns a copy of a map with one member set, or left out if it is nil.
func with(members map[string]any, key string, member any) map[string]any {
	altered := maps.Clone(members)
	if altered[key] = member; member == nil {
		delete(altered, key)
	}
	return altered
}

func isLeaf(value any) bool {
	switch value.(type) {
	case nil, map[string]any, []any, []map[string]any:
		return false
	}
	return true
}

// driftExceptions reads what may change unseen: the shared list, then each adapter's own. The last line that fits decides.
func driftExceptions(t *testing.T) func(path string, c change) bool {
	var rows [][]string
	for _, file := range append([]string{"../../testdata/gate/not-drift.tsv"}, caseFiles(t, "../../scanner/internal/adapter/*/not-drift.tsv")...) {
		list, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(strings.ToLower(string(list)), "\n") {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			row := strings.Split(line, "\t")
			if len(row) < 2 {
				t.Fatalf("%s:%d: want files, keys and a reason, with tabs between them", file, i+1)
			}
			rows = append(rows, row)
		}
	}
	return func(path string, c change) bool {
		for _, row := range slices.Backward(rows) {
			keys, sealed := strings.CutPrefix(row[1], "but ")
			if text.MatchAny(row[0], "/"+strings.ToLower(path)) && text.MatchAny(keys, strings.ToLower(c.key)) {
				return !sealed
			}
		}
		return false
	}
}

func TestAByteOfAScriptIsDrift(t *testing.T) {
	runsUnasked := func(f fact.Fact) bool {
		return f.Kind == fact.Script && f.Name == "script" && f.Start != fact.Manual && f.Start != fact.CI && len(f.Marks) > 0
	}
	play := func(t *testing.T, samples []sample) {
		scripts := subjects(t, samples, func(s subject) bool { return s.has(runsUnasked) && len(s.data) > 0 })
		for i, s := range scripts {
			data := draw(rapid.Custom(func(r *rapid.T) []byte {
				at := rapid.IntRange(0, len(s.data)-1).Draw(r, "offset")
				put := rapid.SliceOfN(rapid.Byte(), 0, 1).Draw(r, "byte")
				return slices.Concat(s.data[:at], put, s.data[at+rapid.IntRange(0, 1).Draw(r, "cut"):])
			}).Filter(func(data []byte) bool { return !bytes.Equal(withCRLF(data), withCRLF(s.data)) }), i)
			after := s.scanWith(data)
			changes := driftBetween(t, s.scanned, after)
			// A file that is only skimmed, such as a Gemfile, has facts while it is alarming. That it no longer is only informs.
			calmed := len(changes) > 0 && len(after.Facts) == 0
			if !calmed && !slices.ContainsFunc(changes, blocks) {
				t.Errorf("%s: nothing blocks when it is\n%.600q", s, data)
			}
		}
	}
	t.Run("adapters", func(t *testing.T) { play(t, adapterSamples(t)) })
	t.Run("rules", func(t *testing.T) { play(t, ruleSamples(t, 150)) }) // the corpus holds no scripts
}

func blocks(change fact.Fact) bool { return change.Has(fact.NewMark) || change.Has(fact.Disarms) }
