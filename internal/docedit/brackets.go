package docedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
)

// Set puts a value under the keys of a document of JSON, and makes the objects on the way.
func (d *Document) Set(value string, keys ...string) (*Document, error) {
	return d.store(value, keys, false)
}

// Append adds a value to the list under the keys, and makes the list and the objects on the way.
func (d *Document) Append(value string, keys ...string) (*Document, error) {
	return d.store(value, keys, true)
}

func (d *Document) store(value string, keys []string, appending bool) (*Document, error) {
	n, e := d.Root(), d.edit()
	for len(keys) > 0 && n.Get(keys[0]) != nil && n.Get(keys[0]).Key == keys[0] {
		n, keys = n.Get(keys[0]), keys[1:]
	}
	switch {
	case len(keys) == 0 && !appending:
		e.put(d.start(n), d.end(n), value)
	case len(keys) == 0 && n.Is(doc.List):
		e.add(n, "", value)
	case len(keys) > 0 && n.Is(doc.Map):
		if appending {
			value = "[" + value + "]"
		}
		for _, key := range slices.Backward(keys[1:]) {
			value = fmt.Sprintf("{%s:%s}", quote(key), value)
		}
		e.add(n, keys[0], value)
	default:
		return nil, errors.New("a value in it is not of the usual type")
	}
	return Parse(d.Format, e.bytes())
}

// indent returns what starts the line of a new last entry, or "" if that gets no line of its own.
func (e *editor) indent(parent *doc.Node) string {
	if n := len(parent.Children); n > 0 {
		if lead, ownLine := e.lead(parent.Children[n-1]); ownLine {
			return "\n" + lead
		}
		return ""
	}
	lead, ownLine := e.lead(parent)
	if !ownLine && e.end(parent) == e.start(parent)+len("[]") {
		return ""
	}
	return "\n" + lead[:text.Indent(lead)] + e.step()
}

// step returns one level of indentation.
func (e *editor) step() string {
	if top := e.Root().Children; len(top) > 0 {
		if lead, ownLine := e.lead(top[0]); ownLine && lead != "" {
			return lead
		}
	}
	return "  "
}

// add gives a list or object of JSON a last entry, laid out like the one before it.
func (e *editor) add(parent *doc.Node, key, value string) {
	var out bytes.Buffer
	colon, err := ":", error(nil)
	if indent := e.indent(parent); indent != "" {
		colon, err = ": ", json.Indent(&out, []byte(value), indent[1:], e.step())
	} else {
		err = json.Compact(&out, []byte(value))
	}
	if err == nil { // else it has comments, or is JSON5
		value = out.String()
	}
	if parent.Is(doc.Map) {
		value = quote(key) + colon + value
	}
	e.added[parent] = append(e.added[parent], value)
}

// settle makes the edits for the entries that a list or map in brackets loses and gains.
func (e *editor) settle(parent *doc.Node) {
	children, indent := parent.Children, e.indent(parent)
	added := strings.Join(e.added[parent], ","+indent)
	kept := slices.DeleteFunc(slices.Clone(children), func(n *doc.Node) bool { return e.gone[n] })
	switch n := len(children); {
	case added == "":
	case n == 0:
		closing := e.end(parent) - 1
		at, outer := e.beforeBlanks(closing), ""
		if at == closing {
			outer = strings.TrimSuffix(indent, e.step())
		}
		e.put(at, at, indent+added+outer)
	case len(kept) == 0:
		e.put(e.offset(children[0]), e.end(children[n-1]), added)
		return
	default:
		e.follow(kept[len(kept)-1], indent+added)
	}
	for i := 0; i < len(children); i++ {
		first := i
		for i < len(children) && e.gone[children[i]] {
			i++
		}
		if i > first {
			e.drop(parent, first, i)
		}
	}
}

// follow puts new entries after one. A comment at the end stays with the entry that it followed.
func (e *editor) follow(last *doc.Node, added string) {
	end := e.end(last)
	at := e.beforeBlanks(e.skip(end, ","))
	switch {
	case added[0] != '\n' || last != last.Parent.Children[len(last.Parent.Children)-1]:
		e.put(end, end, ","+added)
	case e.afterComma(end) > end:
		e.put(at, at, added+",")
	default:
		e.put(end, end, ",")
		e.put(at, at, added)
	}
}

// drop takes out the children from one index up to another, and a comma beside them.
func (e *editor) drop(parent *doc.Node, first, next int) {
	from, to := e.offset(parent.Children[first]), e.end(parent.Children[next-1])
	before, after, comma := e.beforeBlanks(from), e.afterComma(to), -1
	if first > 0 {
		comma = e.skip(e.end(parent.Children[first-1]), "")
	}
	switch closing := e.skip(after, ""); {
	case comma == before-1:
		e.put(comma, to, "")
	case before == e.start(parent)+1 && next == len(parent.Children) && e.beforeBlanks(closing) == after:
		e.put(before, closing, "")
	case first > 0 && after == to:
		e.put(comma, min(comma+1, from), "")
		fallthrough
	default:
		e.edits = append(e.edits, text.Erase(e.text, from, after))
	}
}

// quote spells a string as all three formats can read it.
func quote(value string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // any string can be written
	return strings.TrimSpace(out.String())
}
