// Package rawjson takes JSON apart without decoding it. Unlike a decoder it keeps
// every byte and every repeated key, since another reader may take any of them.
// Its input must have passed [json.Valid].
package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	blanks   = " \t\r\n"
	maxDepth = 100
)

// A Member is a key and its value, or with no key an element of an array.
type Member struct {
	Key   string
	Value []byte
	// Text is all of it, as it was written.
	Text []byte
}

// An Object is the members of one, in order.
type Object []Member

// Members returns an object's members, and nothing for any other value.
func Members(value []byte) Object { return split(value, '{') }

// Elements returns an array's elements, and nothing for any other value.
func Elements(value []byte) [][]byte {
	var elements [][]byte
	for _, member := range split(value, '[') {
		elements = append(elements, member.Value)
	}
	return elements
}

// Starts reports whether a value begins with the byte that marks its type.
func Starts(value []byte, first byte) bool {
	value = bytes.TrimLeft(value, blanks)
	return len(value) > 0 && value[0] == first
}

func split(value []byte, opening byte) (members Object) {
	if !Starts(value, opening) {
		return nil
	}
	value = bytes.Trim(value, blanks)
	start, colon, depth := 1, 0, 0
	for i := 1; i < len(value); i++ {
		switch c := value[i]; {
		case c == '"':
			for i++; value[i] != '"'; i++ {
				if value[i] == '\\' {
					i++
				}
			}
		case c == ':' && depth == 0:
			colon = i
		case c == ',' && depth == 0, i == len(value)-1:
			member := Member{Text: bytes.Trim(value[start:i], blanks)}
			if member.Value = member.Text; colon > start {
				member.Key, member.Value = String(value[start:colon]), bytes.Trim(value[colon+1:i], blanks)
			}
			if start = i + 1; len(member.Text) > 0 {
				members = append(members, member)
			}
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return members
}

// String returns a string's text, and "" for any other value.
func String(value []byte) (s string) {
	if value = bytes.Trim(value, blanks); Starts(value, '"') && bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	_ = json.Unmarshal(value, &s) // another type leaves it empty
	return s
}

// Fold spells a key so that all that a lenient reader takes for one are equal.
// Go's decoder, for one, ignores letter case, and C ends a string at NUL.
func Fold(key string) string {
	key, _, _ = strings.Cut(key, "\x00")
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, key)
}

// Get returns the value that any reader might find under a key, which is given in lower case.
func (o Object) Get(key string) []byte {
	for _, member := range o {
		if Fold(member.Key) == key {
			return member.Value
		}
	}
	return nil
}

// Unambiguous returns an error if readers could differ on the value under some key.
func (o Object) Unambiguous() error { return o.distinct(Fold) }

func (o Object) distinct(fold func(string) string) error {
	seen := make(map[string]bool, len(o))
	for _, member := range o {
		key := fold(member.Key)
		if seen[key] {
			return fmt.Errorf("it gives the key %.40q twice", key)
		}
		seen[key] = true
	}
	return nil
}

// With returns the member with another value.
func (m Member) With(value []byte) Member {
	return Member{m.Key, value, slices.Concat(m.Text[:len(m.Text)-len(m.Value)], value)}
}

// Bytes puts the object together again.
func (o Object) Bytes() []byte {
	texts := make([][]byte, len(o))
	for i, member := range o {
		texts[i] = member.Text
	}
	return slices.Concat([]byte("{"), bytes.Join(texts, []byte(",")), []byte("}"))
}

// Array returns the array of the elements.
func Array(elements [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(elements, []byte(",")), []byte("]"))
}

// Canonical spells a value's meaning, whatever its key order, blanks and escapes. A
// value with a repeated key has no one meaning.
func Canonical(value []byte) ([]byte, error) { return canonical(nil, bytes.Trim(value, blanks), 0) }

func canonical(out, value []byte, depth int) (_ []byte, err error) {
	switch first := value[0]; {
	case depth > maxDepth:
		return nil, errors.New("it is nested too deep")
	case first == '"':
		return appendString(out, String(value), value), nil
	case first != '{' && first != '[':
		return append(out, value...), nil
	}
	members := split(value, value[0])
	if value[0] == '{' {
		if err := members.distinct(func(key string) string { return key }); err != nil {
			return nil, err
		}
		slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
	}
	out = append(out, value[0])
	for _, member := range members {
		out = appendString(out, member.Key, member.Text[:len(member.Text)-len(member.Value)])
		if out, err = canonical(out, member.Value, depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, ';'), nil
}

// appendString falls back on how a string was written where decoding lost some of it, as of half a surrogate pair.
func appendString(out []byte, s string, written []byte) []byte {
	if strings.ContainsRune(s, utf8.RuneError) {
		out, s = append(out, '!'), string(written)
	}
	return append(append(strconv.AppendInt(append(out, '"'), int64(len(s)), 10), ':'), s...)
}
