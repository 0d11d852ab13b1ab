package attest

import (
	"bytes"
	"testing"
)

// FuzzParse holds that whatever is read as a lock is written, and read again, with the same content.
func FuzzParse(f *testing.F) {
	f.Add([]byte("doorseal-lock 1\nproject id\nfile \"a\" sha256=00 commit=11\n  command \"b\" \"c\" start=auto traits=d,e\n    = digest=f marks=\"g h\"\n" +
		"accept \"r\" \"p\" \"why\" fingerprint=1 expires=2030-01-02T03:04:05Z\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := ParseLock(data)
		if err != nil {
			return
		}
		text := first.Format()
		second, err := ParseLock(text)
		if err != nil || second.Project != first.Project || len(second.Entries) != len(first.Entries) || !bytes.Equal(second.Format(), text) {
			t.Errorf("got %+v, %v from\n%s", second, err, text)
		}
	})
}
