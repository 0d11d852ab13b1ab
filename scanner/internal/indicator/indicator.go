// Package indicator knows the hashes and markers of past campaigns. They are a
// second line of defence: every wave changes them. NOTICE credits their sources.
package indicator

import (
	_ "embed" // for the tables
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/text"
)

var (
	//go:embed hashes.tsv
	hashes string
	//go:embed markers.tsv
	markers string
)

// The kinds of marker that are matched.
const (
	Hash     = "hash"
	Path     = "path"
	Domain   = "domain"
	String   = "string"
	Service  = "service"
	Workflow = "workflow"
	Branch   = "branch"
)

// A Marker is one trace that a campaign left.
type Marker struct {
	Kind, Value, Campaign string
	// Alone is set if no honest project has it. The others only support a suspicion.
	Alone bool
}

// A Table holds markers, ready to be matched.
type Table struct {
	byKind map[string][]Marker
	// starts has a bit for the first four bytes of each string and domain, so that a text is searched in one pass.
	starts [1 << 10]uint64
	texts  map[string][]Marker
	// names holds the paths that count at any depth, by their last part.
	names map[string]Marker
}

// Known returns the embedded table.
var Known = sync.OnceValue(func() *Table { return Parse(hashes, markers) })

// Parse reads tables in the form of hashes.tsv and markers.tsv.
func Parse(hashes, markers string) *Table {
	t := &Table{byKind: map[string][]Marker{}, texts: map[string][]Marker{}, names: map[string]Marker{}}
	for _, row := range rows(hashes) {
		t.byKind[Hash] = append(t.byKind[Hash], Marker{Hash, row[0], row[2], true})
	}
	for _, row := range rows(markers) {
		m := Marker{row[0], row[1], row[2], row[4] == "alone"}
		t.byKind[m.Kind] = append(t.byKind[m.Kind], m)
		if m.Kind == String || m.Kind == Domain {
			slot := slotOf(m.Value)
			t.starts[slot/64] |= 1 << (slot % 64)
			t.texts[m.Value[:4]] = append(t.texts[m.Value[:4]], m)
		}
		if m.Kind == Path && strings.HasPrefix(m.Value, "**/") {
			t.names[m.Value[strings.LastIndexByte(m.Value, '/')+1:]] = m
		}
	}
	return t
}

func rows(table string) (all [][]string) {
	_, body, _ := strings.Cut(table, "\n")
	for line := range strings.Lines(body) {
		all = append(all, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return all
}

func slotOf(s string) uint32 {
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24) * 2654435761 >> 16
}

// All returns the markers of one kind.
func (t *Table) All(kind string) []Marker { return t.byKind[kind] }

// Whole returns the marker of a kind that fits the whole of a value.
func (t *Table) Whole(kind, value string) (Marker, bool) {
	for _, m := range t.byKind[kind] {
		if text.Match(m.Value, value) {
			return m, true
		}
	}
	return Marker{}, false
}

// Named returns the marker for a file's name that counts in any folder.
func (t *Table) Named(name string) (Marker, bool) {
	m, ok := t.names[name]
	return m, ok
}

// A Hit is a marker in a text.
type Hit struct {
	Marker
	Offset int
}

// In returns the first place of each string, and of each whole host name, in a text.
func (t *Table) In(s string) []Hit {
	var hits []Hit
	var seen map[string]bool
	for i := 0; i+4 <= len(s); i++ {
		if slot := slotOf(s[i : i+4]); t.starts[slot/64]&(1<<(slot%64)) == 0 {
			continue
		}
		for _, m := range t.texts[s[i:i+4]] {
			if !strings.HasPrefix(s[i:], m.Value) || seen[m.Value] || m.Kind == Domain && !isWholeHost(s, i, i+len(m.Value)) {
				continue
			}
			if seen == nil {
				seen = map[string]bool{}
			}
			seen[m.Value], hits = true, append(hits, Hit{m, i})
		}
	}
	return hits
}

func isWholeHost(s string, start, end int) bool {
	inName := func(i int) bool {
		return i >= 0 && i < len(s) && (s[i] >= '0' && s[i] <= '9' || s[i]|0x20 >= 'a' && s[i]|0x20 <= 'z' || s[i] == '-' || s[i] == '_')
	}
	dot := func(i int) bool { return i >= 0 && i < len(s) && s[i] == '.' }
	return !inName(start-1) && !dot(start-1) && !inName(end) && (!dot(end) || !inName(end+1))
}
