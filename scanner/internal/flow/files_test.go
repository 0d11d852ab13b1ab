package flow

import (
	"strings"
	"testing"
)

func TestExtendingIsJoining(t *testing.T) {
	m := (&World{}).NewMachine(".")
	versions := []Value{Known("a"), Known("b")}
	for _, more := range KnownAll("c", Unknown, Unknown, "", "d", strings.Repeat("e", maxText)) {
		for _, before := range versions {
			want := Join("", before, more).Text
			first := m.extend(before, more)
			m.extend(first, Known("later"))
			if m.extend(before, Known("other")); first.Text != want {
				t.Fatalf("%.20q and %.20q make %.40q", before.Text, more.Text, first.Text)
			}
			versions = append(versions, first)
		}
	}
}
