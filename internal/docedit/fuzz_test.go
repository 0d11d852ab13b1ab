package docedit

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"testing"

	"github.com/tailscale/hujson"
)

// FuzzEdit holds that reading changes no byte, setting a key changes no other, removing leaves valid JSON,
// and taking back every change gives what the earlier document said.
func FuzzEdit(f *testing.F) {
	seeds := []string{
		"\ufeff{\r\n\t\"a\": [1, {\"hooks\": [2]}], // b\r\n\t/* c */ \"d\": {},\r\n} // e", `{"a":1,"b":[]}`, "{ }",
		"{\"b\": [\n 1 // x\n ,2/**/,\n 3 // y\n], \"d\": {\"e\": \"]\\\"\", \"e\": true // z\n}}",
	}
	for _, seed := range seeds {
		for offset := range len(seed) {
			f.Add([]byte(seed), []byte(seeds[offset%len(seeds)]), offset)
		}
	}
	f.Fuzz(func(t *testing.T, data, earlier []byte, offset int) {
		meaning := func(data []byte) (value any, err error) {
			plain, err := hujson.Standardize(append(bytes.Clone(bytes.TrimPrefix(data, []byte("\ufeff"))), '\n'))
			if err != nil {
				return nil, err
			}
			decoder := json.NewDecoder(bytes.NewReader(plain))
			decoder.UseNumber()
			return value, decoder.Decode(&value)
		}
		valid := func(what string, result []byte) any {
			value, err := meaning(result)
			if err != nil {
				t.Fatalf("%s of %q gives %q: %v", what, data, result, err)
			}
			return value
		}
		read := func(data []byte) *Document {
			d, err := Parse(JSON, data)
			if _, other := meaning(data); err != nil || other != nil || d.JSON5 || len(d.roots()) != 1 ||
				bytes.ContainsAny(bytes.ReplaceAll(data, []byte("\r\n"), nil), "\r\u2028\u2029") {
				t.Skip("readers differ on it")
			}
			return d
		}
		d := read(data)
		if !bytes.Equal(d.Cut(), data) {
			t.Fatalf("it is written back as %q", d.Cut())
		}
		if want, isObject := valid("nothing", data).(map[string]any); isObject {
			want["a"] = "new"
			if set, err := d.Set(`"new"`, "a"); err != nil || !reflect.DeepEqual(valid("Set", set.Data), want) {
				t.Errorf("got %+v, %v", set, err)
			}
		}
		rest := d.Cut(offset, offset/2, offset+3)
		valid("Cut", rest)
		for _, pair := range [][2]*Document{{read(rest), d}, {d, read(earlier)}} {
			now, old := pair[0], pair[1]
			if !alike(now.Root(), old.Root()) {
				continue
			}
			valid("Revert", now.Revert(old, nil, func(c Change) bool { return (c.Offset+offset)%3 != 0 }))
			back := now.Revert(old, nil, func(Change) bool { return true })
			if valid("Revert", back); !maps.Equal(counts(read(back)), counts(old)) {
				t.Errorf("%q went back to %q, want %q", now.Data, back, old.Data)
			}
		}
	})
}

// counts tells what a document says, in whatever order.
func counts(d *Document) map[Leaf]int {
	all := map[Leaf]int{}
	for _, l := range d.Leaves() {
		all[l]++
	}
	return all
}
