package jsonedit

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/tailscale/hujson"
)

// FuzzEdit holds that reading changes no byte, setting a key changes no other, and removing leaves valid JSON.
func FuzzEdit(f *testing.F) {
	f.Add([]byte("\ufeff{\r\n\t\"a\": [1, {\"hooks\": [2]}], // b\r\n\t/* c */ \"d\": {},\r\n} // e"), 10)
	f.Add([]byte(`{"a":1,"b":[]}`), 1)
	f.Fuzz(func(t *testing.T, data []byte, offset int) {
		meaning := func(d *Document) (value any) {
			plain, err := hujson.Standardize(append(bytes.TrimPrefix(d.Bytes(), []byte("\ufeff")), '\n'))
			if err != nil {
				t.Fatalf("%v in %q", err, d.Bytes())
			}
			decoder := json.NewDecoder(bytes.NewReader(plain))
			if decoder.UseNumber(); decoder.Decode(&value) != nil {
				t.Skip("it is too deep for the reference")
			}
			return value
		}
		d, err := Parse(data)
		if err != nil {
			return
		}
		if !bytes.Equal(d.Bytes(), data) {
			t.Fatalf("it is written back as %q", d.Bytes())
		}
		if want, isObject := meaning(d).(map[string]any); isObject {
			want["a"] = "new"
			if err := d.Set([]byte(`"new"`), "a"); err != nil || !reflect.DeepEqual(meaning(d), want) {
				t.Errorf("got %q, %v", d.Bytes(), err)
			}
		}
		d, _ = Parse(data)
		d.Remove(offset)
		meaning(d)
		// Whichever changes are taken back, it stays valid.
		old, _ := Parse(data)
		d, _ = Parse(d.Bytes())
		if err := d.Revert(old, nil, func(c Change) bool { return (c.Offset+offset)%3 != 0 }); err != nil {
			t.Error(err)
		}
		meaning(d)
	})
}
