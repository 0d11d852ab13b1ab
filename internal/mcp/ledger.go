package mcp

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/doorseal/doorseal/internal/mcp/pin"
	"github.com/doorseal/doorseal/internal/mcp/rawjson"
)

// A ledger compares what a running server lists with its pins, and remembers how each came out.
type ledger struct {
	// pinned has several definitions under a key where several clients configure the server.
	pinned map[pin.Key][]pin.Definition
	// confirmed says when each was last listed as it was pinned.
	confirmed map[pin.Key]time.Time
	// turned says in which fields one has differed. A server could show its two
	// faces by turns, so that lasts as long as the connection.
	turned map[pin.Key]string
	// known holds the bytes that were last found to be as pinned, as most listings repeat the last.
	known map[pin.Key][]byte
	tell  func(Notice)
}

func newLedger(pins []pin.Pin, tell func(Notice)) *ledger {
	l := &ledger{map[pin.Key][]pin.Definition{}, map[pin.Key]time.Time{}, map[pin.Key]string{}, map[pin.Key][]byte{}, tell}
	for _, p := range pins {
		for _, d := range p.Definitions {
			l.pinned[d.Key] = append(l.pinned[d.Key], d)
		}
	}
	return l
}

// check notes one definition, and reports whether it is a pinned one.
func (l *ledger) check(kind pin.Kind, raw []byte, now time.Time) (pin.Key, bool) {
	key := pin.Key{Kind: kind, Name: rawjson.String(rawjson.Members(raw).Get("name"))}
	if bytes.Equal(l.known[key], raw) {
		l.confirmed[key] = now
		return key, true
	}
	d, err := pin.Define(kind, raw)
	approved := l.pinned[d.Key]
	if err == nil && slices.ContainsFunc(approved, func(a pin.Definition) bool { return a.Digest == d.Digest }) {
		l.confirmed[d.Key], l.known[d.Key] = now, slices.Clone(raw)
		return d.Key, true
	}
	notice := Notice{Hid: d.Key}
	switch {
	case err != nil:
		notice.Text = err.Error()
	case len(approved) == 0:
		notice.Text = fmt.Sprintf("it is not pinned, and says `%s`", pin.Summarise(d.Summary))
	default:
		notice.Text = "it " + d.Change(approved[0])
	}
	if len(approved) > 0 {
		l.turned[d.Key] = d.Differences(approved[0])
	}
	notice.Text = fmt.Sprintf("hid the %s: %s", d.Key, notice.Text)
	l.tell(notice)
	return d.Key, false
}

// sift returns a list with only its pinned definitions, and their keys.
func (l *ledger) sift(kind pin.Kind, list []byte, now time.Time) ([]byte, []pin.Key) {
	if !rawjson.Starts(list, '[') {
		return []byte("[]"), nil
	}
	elements := rawjson.Elements(list)
	keys, passed := make([]pin.Key, len(elements)), make([]bool, len(elements))
	for i, raw := range elements {
		keys[i], passed[i] = l.check(kind, raw, now)
	}
	var kept [][]byte
	var keptKeys []pin.Key
	for i, key := range keys { // only now, as a later element may have an earlier one's name
		if passed[i] && l.turned[key] == "" {
			kept, keptKeys = append(kept, elements[i]), append(keptKeys, key)
		}
	}
	if len(kept) == len(elements) {
		return list, keptKeys
	}
	return rawjson.Array(kept), keptKeys
}

// siftResult returns a result without the definitions that are not pinned, under every key that a reader might take for theirs.
func (l *ledger) siftResult(result []byte, now time.Time) []byte {
	var kept rawjson.Object
	changed := false
	for _, member := range rawjson.Members(result) {
		switch key := rawjson.Fold(member.Key); {
		case pin.IsEmpty(member.Value):
		case key == string(pin.Instructions):
			if _, ok := l.check(pin.Instructions, member.Value, now); !ok {
				changed = true
				continue
			}
		case key == plural(pin.Tool), key == plural(pin.Prompt):
			if list, _ := l.sift(pin.Kind(key[:len(key)-1]), member.Value, now); !bytes.Equal(list, member.Value) {
				member, changed = member.With(list), true
			}
		}
		kept = append(kept, member)
	}
	if !changed {
		return result
	}
	return kept.Bytes()
}

// doubt forgets that a kind's definitions were confirmed.
func (l *ledger) doubt(kind pin.Kind) {
	for key := range l.confirmed {
		if key.Kind == kind {
			delete(l.confirmed, key)
		}
	}
}

// objection says why a call is refused whatever the server lists next, or is "". The model reads it, so it quotes nothing of the server's.
func (l *ledger) objection(key pin.Key) string {
	switch {
	case len(l.pinned[key]) == 0:
		return "it is not pinned"
	case l.turned[key] != "":
		return "it has changed since it was pinned, in " + l.turned[key]
	}
	return ""
}
