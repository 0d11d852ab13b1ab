package docedit

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
)

// ErrSpelling is the refusal of an edit that would not mean what it should.
var ErrSpelling = errors.New("it is written in a way that cannot be edited safely")

// Rewrite changes one entry. Find picks it from each reading, and change returns a copy in which a node that is kept has
// its offset, and a new one none. Strings and keys may change, members go, and lists of strings come or change at their
// front. Read back in every way that a tool might, the result differs by that change and no other.
func (d *Document) Rewrite(
	find func(root *doc.Node) *doc.Node, change func(*doc.Node) (*doc.Node, error),
) (*Document, error) {
	e := d.edit()
	var wanted []string
	for i, reading := range d.Readings {
		entry := find(reading.Root)
		if entry == nil {
			return nil, ErrSpelling
		}
		changed, err := change(entry)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			e.remember(entry, changed)
			e.members(entry, changed)
		}
		kept := entry.Children
		entry.Children = changed.Children
		wanted, entry.Children = append(wanted, reading.Root.Canonical(nil)), kept
	}
	edited, err := Parse(d.Format, e.bytes())
	means := func(r doc.Reading, want string) bool { return r.Root.Canonical(nil) == want }
	if err != nil || edited.JSON5 != d.JSON5 || !slices.EqualFunc(edited.Readings, wanted, means) {
		return nil, ErrSpelling
	}
	return edited, nil
}

// became returns the child of changed that n turned into, or nil.
func became(n, changed *doc.Node) *doc.Node {
	for i := 0; changed != nil && i < len(changed.Children); i++ {
		if changed.Children[i].Offset == n.Offset {
			return changed.Children[i]
		}
	}
	return nil
}

// remember notes the spelling of the strings that leave their place.
func (e *editor) remember(n, changed *doc.Node) {
	if n.Is(doc.String) && changed.Text() != n.Value {
		e.spelling[n.Value] = e.text[e.start(n):e.end(n)]
	}
	for _, child := range n.Children {
		e.remember(child, became(child, changed))
	}
}

func (e *editor) members(old, changed *doc.Node) {
	for _, member := range old.Children {
		now := became(member, changed)
		if now == nil {
			e.removeMember(member)
			continue
		}
		if now.Key != member.Key {
			e.put(e.offset(member), e.keyEnd(member), e.quoteLike(e.offset(member), now.Key))
		}
		e.value(member, now)
		if next := slices.Index(changed.Children, now) + 1; next < len(changed.Children) && changed.Children[next].Offset == 0 {
			e.addMember(member, changed.Children[next])
		}
	}
}

func (e *editor) value(old, changed *doc.Node) {
	switch {
	case old.Canonical(nil) == changed.Canonical(nil):
	case old.Is(doc.Map):
		e.members(old, changed)
	case old.Is(doc.List) && changed.Is(doc.List):
		e.front(old, changed.Children)
	case changed.Is(doc.List):
		e.put(e.start(old), e.end(old), "["+e.join(changed.Children, ", ")+"]")
	default:
		e.put(e.start(old), e.end(old), cmp.Or(e.spelling[changed.Value], e.quoteLike(e.start(old), changed.Value)))
	}
}

// front adds items to the front of a list, or takes them from it.
func (e *editor) front(list *doc.Node, items []*doc.Node) {
	old, at := list.Children, min(e.start(list)+1, len(e.text))
	if len(old) == 0 {
		e.put(at, at, e.join(items, ", "))
		return
	}
	switch at, more := e.offset(old[0]), len(items)-len(old); {
	case len(items) == 0 && e.isFlow(list):
		e.put(at, e.afterComma(e.end(old[len(old)-1])), "")
	case len(items) == 0:
		e.put(e.keyEnd(list), e.end(list), ": []")
	case more < 0:
		e.put(at, e.offset(old[-more]), "")
	case !e.isFlow(list):
		dash, _ := e.lead(old[0])
		e.put(at, at, e.join(items[:more], "\n"+dash)+"\n"+dash)
	default:
		e.put(at, at, e.join(items[:more], ", ")+e.comma(old[0]))
	}
}

// addMember writes a list after a member that is a string.
func (e *editor) addMember(before, list *doc.Node) {
	key, at := e.quoteLike(e.offset(before), list.Key), e.end(before)
	line := key + e.text[e.keyEnd(before):e.start(before)] + "[" + e.join(list.Children, ", ") + "]"
	if e.isFlow(before.Parent) {
		e.put(at, at, e.comma(before)+line)
		return
	}
	lead, _ := e.lead(before) // in TOML, with the first parts of a dotted key
	if e.Format == YAML {
		lead = strings.Repeat(" ", len(lead))
		dash := "\n" + lead + "  - "
		line = key + ":" + dash + e.join(list.Children, dash)
	}
	at = text.LineEnd(e.text, at)
	e.put(at, at, "\n"+lead+line)
}

func (e *editor) removeMember(member *doc.Node) {
	switch lead, ownLine := e.lead(member); {
	case e.isFlow(member.Parent):
		e.gone[member] = true
	case ownLine || e.Format == TOML:
		e.put(max(e.offset(member)-len(lead)-1, 0), e.end(member), "")
	default: // it is the first after a list's dash
		e.put(e.offset(member), len(e.text)-len(strings.TrimLeft(e.text[e.end(member):], blanks)), "")
	}
}

// comma returns what parts n from a neighbour: with a line of its own, the neighbour gets one too.
func (e *editor) comma(n *doc.Node) string {
	if lead, ownLine := e.lead(n); ownLine {
		return ",\n" + lead
	}
	return ", "
}

func (e *editor) join(items []*doc.Node, separator string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = cmp.Or(e.spelling[item.Value], quote(item.Value))
	}
	return strings.Join(words, separator)
}

// quoteLike spells a string with the quotes of the one at an offset.
func (e *editor) quoteLike(at int, value string) string {
	switch rest := e.text[at:]; {
	case strings.HasPrefix(rest, "'"):
		return "'" + value + "'"
	case strings.HasPrefix(rest, `"`), strings.HasPrefix(rest, "["):
		return quote(value)
	}
	return value
}
