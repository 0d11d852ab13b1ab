package wrap

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/text"
)

// An editor finds the few edits that turn an entry into its other form. JSON, TOML and
// YAML spell strings and lists alike enough for one editor, which may well be
// wrong about an unusual spelling: its caller parses the result.
type editor struct {
	config
	edits []text.Edit
	// spelling holds the entry's strings as they were written, so that one which moves stays the same.
	spelling map[string]string
}

// rewrite returns the config with an entry changed to another, whose nodes have the offsets of those that they were.
func (c config) rewrite(entry, changed *doc.Node) string {
	e := editor{config: c, spelling: map[string]string{}}
	e.remember(entry, changed)
	e.members(entry, changed)
	return text.Splice(c.text, e.edits)
}

func (e *editor) put(from, to int, with string) {
	e.edits = append(e.edits, text.Edit{From: from, To: to, With: with})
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
			e.put(member.Offset, e.keyEnd(member), e.quoteLike(member.Offset, now.Key))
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
	old := list.Children
	switch more := len(items) - len(old); {
	case len(old) == 0:
		e.put(e.start(list)+1, e.start(list)+1, e.join(items, ", "))
	case len(items) == 0 && e.isFlow(list):
		e.put(old[0].Offset, e.afterComma(e.end(old[len(old)-1])), "")
	case len(items) == 0:
		e.put(e.keyEnd(list), e.end(list), ": []")
	case more < 0:
		e.put(old[0].Offset, old[-more].Offset, "")
	case !e.isFlow(list):
		dash := e.newline + e.lead(old[0].Offset)
		e.put(old[0].Offset, old[0].Offset, e.join(items[:more], dash)+dash)
	default:
		e.put(old[0].Offset, old[0].Offset, e.join(items[:more], ", ")+e.comma(old[0]))
	}
}

// addMember writes a list after a member that is a string.
func (e *editor) addMember(before, list *doc.Node) {
	key, at := e.quoteLike(before.Offset, list.Key), e.end(before)
	line := key + e.text[e.keyEnd(before):e.start(before)] + "[" + e.join(list.Children, ", ") + "]"
	if e.isFlow(before.Parent) {
		e.put(at, at, e.comma(before)+line)
		return
	}
	lead := e.lead(before.Offset) // in TOML, with the first parts of a dotted key
	if e.format == yaml {
		lead = strings.Repeat(" ", len(lead))
		dash := e.newline + lead + "  - "
		line = key + ":" + dash + e.join(list.Children, dash)
	}
	e.put(e.lineEnd(at), e.lineEnd(at), e.newline+lead+line)
}

func (e *editor) removeMember(member *doc.Node) {
	end, before := e.end(member), strings.TrimRight(e.text[:member.Offset], blanks)
	switch lead := e.lead(member.Offset); {
	case !e.isFlow(member.Parent) && (e.format == toml || strings.TrimSpace(lead) == ""):
		e.put(len(strings.TrimSuffix(strings.TrimSuffix(e.text[:member.Offset-len(lead)], "\n"), "\r")), end, "")
	case strings.HasSuffix(before, ","):
		e.put(len(before)-1, end, "")
	default:
		e.put(member.Offset, len(e.text)-len(strings.TrimLeft(e.text[e.afterComma(end):], blanks)), "")
	}
}

// comma returns what parts n from a neighbour: with a line of its own, the neighbour gets one too.
func (e *editor) comma(n *doc.Node) string {
	if lead := e.lead(n.Offset); strings.TrimSpace(lead) == "" {
		return "," + e.newline + lead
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
