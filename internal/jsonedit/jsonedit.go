// Package jsonedit adds and removes entries in a JSON file that someone else
// owns. Comments, order and layout stay as they were everywhere else.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

var errUnusual = errors.New("a value in it is not of the usual type")

// A Document is JSON that may have comments, trailing commas and a byte-order mark.
type Document struct {
	root hujson.Value
	mark []byte
	// step is one level of indentation, and newline the line end.
	step, newline string
}

// Parse reads a document whose top is an object or a list. Offsets count from after any byte-order mark.
func Parse(data []byte) (*Document, error) {
	text := bytes.TrimPrefix(data, []byte("\ufeff"))
	const mostBrackets = 200_000 // the parser recurses, and would overflow the stack
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > mostBrackets {
		return nil, errors.New("it has more than 200,000 lists and objects")
	}
	root, err := hujson.Parse(append(bytes.Clone(text), '\n')) // which ends a last comment
	if err != nil || !isContainer(&root) {
		return nil, errors.New("it is not valid JSON") // the parser's message may quote a secret
	}
	root.AfterExtra = root.AfterExtra[:len(root.AfterExtra)-1]
	d := &Document{root: root, mark: data[:len(data)-len(text)], step: "  ", newline: "\n"}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if top := entriesOf(&root); len(top) > 0 {
		if indent, ownLine := indentOf(top[0].start().BeforeExtra); ownLine && indent != "" {
			d.step = indent
		}
	}
	return d, nil
}

// Bytes returns the document's text.
func (d *Document) Bytes() []byte { return slices.Concat(d.mark, d.root.Pack()) }

// An entry is an object's member, or with no name, a list's item.
type entry hujson.ObjectMember

func (e *entry) start() *hujson.Value {
	if e.Name.Value == nil {
		return &e.Value
	}
	return &e.Name
}

func (e *entry) key() string {
	literal, _ := e.Name.Value.(hujson.Literal)
	return literal.String()
}

func (e *entry) holds(offset int) bool {
	return e.start().StartOffset <= offset && offset < e.Value.EndOffset
}

func isContainer(v *hujson.Value) bool { return v.Value.Kind() == '{' || isList(v) }
func isList(v *hujson.Value) bool      { return v.Value.Kind() == '[' }

func entriesOf(v *hujson.Value) (entries []entry) {
	switch container := v.Value.(type) {
	case *hujson.Object:
		for _, member := range container.Members {
			entries = append(entries, entry(member))
		}
	case *hujson.Array:
		for _, item := range container.Elements {
			entries = append(entries, entry{Value: item})
		}
	}
	return entries
}

// store puts entries back in their container, and returns the text before its closing bracket.
func store(v *hujson.Value, entries []entry) *hujson.Extra {
	if object, ok := v.Value.(*hujson.Object); ok {
		object.Members = nil
		for _, e := range entries {
			object.Members = append(object.Members, hujson.ObjectMember(e))
		}
		return &object.AfterExtra
	}
	list := v.Value.(*hujson.Array)
	list.Elements = nil
	for _, e := range entries {
		list.Elements = append(list.Elements, e.Value)
	}
	return &list.AfterExtra
}

func indentOf(before hujson.Extra) (indent string, ownLine bool) {
	at := bytes.LastIndexByte(before, '\n')
	line := string(before[at+1:])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))], at >= 0
}

func comments(extra hujson.Extra) hujson.Extra { return bytes.TrimRight(extra, " \t\r\n") }

// lastNamed finds the member that counts where a key is given twice.
func lastNamed(entries []entry, key string) int {
	for i := range slices.Backward(entries) {
		if entries[i].Name.Value != nil && entries[i].key() == key {
			return i
		}
	}
	return -1
}

// Set puts a value under the keys, and makes the objects on the way.
func (d *Document) Set(value []byte, keys ...string) error {
	return d.put(&d.root, "", keys, value, false)
}

// Append adds a value to the list under the keys, and makes the list and the objects on the way.
func (d *Document) Append(value []byte, keys ...string) error {
	return d.put(&d.root, "", keys, value, true)
}

// put works below v, whose own line has the indentation given.
func (d *Document) put(v *hujson.Value, indent string, keys []string, value []byte, appending bool) error {
	if !isContainer(v) || isList(v) != (len(keys) == 0) {
		return errUnusual
	}
	entries, i := entriesOf(v), -1
	if len(keys) > 0 {
		i = lastNamed(entries, keys[0])
	}
	if i < 0 {
		return d.add(v, indent, keys, value, appending)
	}
	defer store(v, entries)
	indent, ownLine := indentOf(entries[i].Name.BeforeExtra)
	if len(keys) > 1 || appending {
		return d.put(&entries[i].Value, indent, keys[1:], value, appending)
	}
	parsed, err := d.layOut(value, indent, ownLine)
	entries[i].Value.Value = parsed.Value
	return err
}

func (d *Document) layOut(value []byte, indent string, ownLine bool) (hujson.Value, error) {
	var out bytes.Buffer
	err := json.Compact(&out, value)
	if ownLine && err == nil {
		out.Reset()
		err = json.Indent(&out, bytes.TrimSpace(value), indent, d.step)
	}
	if err != nil {
		return hujson.Value{Value: hujson.Literal("null")}, err
	}
	return hujson.Parse(bytes.ReplaceAll(out.Bytes(), []byte("\n"), []byte(d.newline)))
}

// add gives v a last entry, laid out like the one before it.
func (d *Document) add(v *hujson.Value, outer string, keys []string, value []byte, appending bool) (err error) {
	var added entry
	if len(keys) > 0 {
		if appending {
			value = fmt.Appendf(nil, "[%s]", value)
		}
		for _, key := range slices.Backward(keys[1:]) {
			value = fmt.Appendf(nil, "{%s:%s}", []byte(hujson.String(key)), value)
		}
		added.Name.Value = hujson.String(keys[0])
	}
	entries := entriesOf(v)
	closing := store(v, entries)
	indent, ownLine, trailingComma := outer+d.step, v == &d.root || outer != "" || len(*closing) > 0, false
	if n := len(entries); n > 0 {
		indent, ownLine = indentOf(entries[n-1].start().BeforeExtra)
		trailingComma = entries[n-1].Value.AfterExtra != nil
	}
	if added.Value, err = d.layOut(value, indent, ownLine); err != nil {
		return err
	}
	if trailingComma {
		added.Value.AfterExtra = hujson.Extra{}
	}
	if ownLine {
		// A comment at the end stays with the entry that it followed.
		kept := comments(*closing)
		added.Value.BeforeExtra = hujson.Extra(" ")
		added.start().BeforeExtra = slices.Concat(kept, []byte(d.newline+indent))
		if *closing = (*closing)[len(kept):]; len(*closing) == 0 && len(entries) == 0 {
			*closing = hujson.Extra(d.newline + outer)
		}
	}
	store(v, append(entries, added))
	return nil
}

// Remove takes out the entry that started at an offset when the document was parsed.
// A list that this empties goes too, and with a list of "hooks", the group that it was for.
func (d *Document) Remove(offset int) { remove(&d.root, offset) }

// remove reports whether v has lost all that it was for.
func remove(v *hujson.Value, offset int) (spent bool) {
	entries := entriesOf(v)
	i := holding(entries, offset)
	if i < 0 {
		return false
	}
	gone := entries[i]
	if gone.start().StartOffset != offset {
		if !remove(&gone.Value, offset) {
			return false
		}
		if gone.key() == "hooks" && len(entriesOf(&gone.Value)) == 0 && isList(&gone.Value) {
			spent = true
		}
	}
	entries = slices.Delete(entries, i, i+1)
	next := store(v, entries)
	if i < len(entries) {
		next = &entries[i].start().BeforeExtra
	} else if i > 0 {
		// The last entry has a comma after it if this is not nil.
		after := &entries[i-1].Value.AfterExtra
		if gone.Value.AfterExtra == nil {
			*next, *after = slices.Concat(*after, *next), nil
		} else if *after == nil {
			*after = hujson.Extra{}
		}
	}
	if kept := comments(gone.start().BeforeExtra); len(kept) > 0 {
		if !bytes.HasPrefix(bytes.TrimLeft(*next, "\r"), []byte("\n")) {
			kept = gone.start().BeforeExtra // with the end of its line
		}
		*next = slices.Concat(kept, *next)
	} else if len(entries) == 0 && len(comments(*next)) == 0 {
		*next = nil
	}
	closing := store(v, entries)
	return spent || isList(v) && len(entries) == 0 && len(*closing) == 0
}

func holding(entries []entry, offset int) int {
	return slices.IndexFunc(entries, func(e entry) bool { return e.holds(offset) })
}
