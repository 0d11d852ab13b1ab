package advisory

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
)

const sampleLine = `{"ecosystem":"npm","name":"a","id":"MAL-1","malicious":true,"versions":["1.0.0"],"ranges":[[{"introduced":"0"}]]}` + "\n"

func indexOf(t testing.TB, ecosystem string, lines []byte) []byte {
	var data bytes.Buffer
	w := newWriter(&data)
	w.group(0, nil)
	w.group(keyOf(ecosystem, "a"), lines)
	if err := w.finish([]Ecosystem{{Name: ecosystem, Advisories: 1}}); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func matchIn(data []byte, ecosystem, version string) ([]Match, error) {
	r, err := newReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return (&Index{reader: r}).Match(ecosystem, "a", version)
}

// Damage must never read as "no advisory".
func TestDamageIsAnErrorOrHarmless(t *testing.T) {
	good := indexOf(t, "npm", []byte(sampleLine))
	want, err := matchIn(good, "npm", "1.0.0")
	if err != nil || len(want) != 1 {
		t.Fatal(want, err)
	}
	check := func(data []byte) {
		if got, err := matchIn(data, "npm", "1.0.0"); !errors.Is(err, errDamaged) && !errors.Is(err, errNewer) && !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v from %q", got, err, data)
		}
	}
	for i := range good {
		check(good[:i])
		for bit := range 8 {
			flipped := bytes.Clone(good)
			flipped[i] ^= 1 << bit
			check(flipped)
		}
	}
}

// The file was written by the first release, and is never made again.
func TestFirstFormatStillOpens(t *testing.T) {
	data, err := os.ReadFile("testdata/index-1")
	if err != nil {
		t.Fatal(err)
	}
	want := []Match{{ID: "GHSA-1", Summary: "Overflow", Fixed: "1.1.0", Certain: true, Severity: "high"}}
	if got, err := matchIn(data, "npm", "1.0.0"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestPackagesWithTheSameKeyStayApart(t *testing.T) {
	data := indexOf(t, "npm", []byte(strings.Replace(sampleLine, `"a"`, `"b"`, 1)))
	if got, err := matchIn(data, "npm", "1.0.0"); got != nil || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

// FuzzIndex reads its input as a file, and as a group's lines behind valid checksums.
func FuzzIndex(f *testing.F) {
	f.Add(indexOf(f, "npm", []byte(sampleLine)), "1.0.0")
	f.Add([]byte(sampleLine), "2.0.0")
	f.Add([]byte(`{"ecosystem":"npm","name":"a","ranges":[[{"introduced":"1!x"},{"fixed":"1.x"},{},{"last_affected":"2"}]]}`), "1.0.0-a")
	f.Fuzz(func(t *testing.T, data []byte, version string) {
		if _, err := matchIn(data, "npm", version); err != nil && !errors.Is(err, errDamaged) && !errors.Is(err, errNewer) {
			t.Error(err)
		}
		for _, ecosystem := range Known() {
			lines := bytes.ReplaceAll(data, []byte("npm"), []byte(ecosystem))
			if _, err := matchIn(indexOf(t, ecosystem, lines), ecosystem, version); err != nil && !errors.Is(err, errDamaged) {
				t.Error(err)
			}
		}
	})
}
