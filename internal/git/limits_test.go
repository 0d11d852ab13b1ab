package git

import (
	"bytes"
	"compress/zlib"
	"crypto"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestAChainOfDeltasHasABound(t *testing.T) {
	entry := func(header, content string) []byte {
		out := bytes.NewBufferString(header)
		zipped := zlib.NewWriter(out)
		if _, err := zipped.Write([]byte(content)); errors.Join(err, zipped.Close()) != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	blob := entry("\x32", "ab")
	pack := slices.Concat(blob, entry(string([]byte{0x64, byte(len(blob))}), "\x02\x02\x90\x02"))
	for patched, want := range map[int]error{0: nil, maxPatched - 1: errTooCostly} {
		s := openStore(t.TempDir(), crypto.SHA1)
		s.patched = patched
		if _, err := s.unpack(bytes.NewReader(pack), place{offset: len(blob)}, 0); !errors.Is(err, want) {
			t.Errorf("after %d bytes: got %v", patched, err)
		}
	}
}

func TestSharedPrefixesCannotMultiplyNames(t *testing.T) {
	long := strings.Repeat("a", 30_000)
	fixed := string(make([]byte, 62))
	index := "DIRC\x00\x00\x00\x04" + string(binary.BigEndian.AppendUint32(nil, 1001)) +
		fixed + "\x00" + long + "\x00" + strings.Repeat(fixed+"\x01b\x00", 1000) + string(make([]byte, 20))
	if _, _, err := parseIndexFile([]byte(index), 20); !errors.Is(err, errDamaged) {
		t.Errorf("the index gives %v", err)
	}
	// A name of 2,000 bytes, and then deletions that each keep all of it.
	records := &cursor{data: []byte("\x00\xfc\x00" + long[:2000] + "\x00" + strings.Repeat("\x8e\x50\x00\x00", 1000))}
	if readRefRecords(records, 20, map[string]string{}); !records.short {
		t.Error("the reftable was read")
	}
}
