// Package doc parses JSON, YAML and TOML into one ordered tree that knows where
// each value stands. Every method is safe on a nil *Node, so lookups chain.
package doc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
)

// MaxDepth is the deepest nesting that is read.
const MaxDepth = 200

// ErrLimit is wrapped by errors for documents that are too deep or expand too far.
var ErrLimit = errors.New("past a limit")

// A document's tree takes a few hundred bytes for each value. Where values cannot be counted before
// they are parsed, tokens are.
const maxValues, maxTokens = 1_000_000, 1_500_000

var (
	errTooDeep = fmt.Errorf("%w: nested more than %d deep", ErrLimit, MaxDepth)
	errTooMany = fmt.Errorf("%w: it holds too many values", ErrLimit)
)

// Bounded returns an error for a document that is too much to parse.
func Bounded(src string) error {
	const maxSize = 32 << 20
	if len(src) > maxSize {
		return fmt.Errorf("%w: it is larger than 32 MiB", ErrLimit)
	}
	if len(src) > maxTokens && text.Tokens(src) > maxTokens {
		return errTooMany
	}
	return nil
}

// A SyntaxError says where a document stops making sense.
type SyntaxError struct {
	Line int
	Msg  string
	// Slip is set if only commas or the last brackets are amiss. An editor then reads what [JSON] returns.
	Slip bool
}

func (e *SyntaxError) Error() string { return e.Msg }

// Kind is a node's type.
type Kind uint8

// Scalar covers booleans and numbers.
const (
	Null Kind = iota
	Scalar
	String
	List
	Map
)

// A Node is a value in a document.
type Node struct {
	Kind Kind
	// Key is the node's name in the map that holds it.
	Key string
	// Value is the text of a string or scalar.
	Value string
	// Offset is where the node starts in the source. A map's member starts at its key.
	Offset   int
	Parent   *Node
	Children []*Node
}

func (n *Node) add(child *Node) {
	child.Parent = n
	n.Children = append(n.Children, child)
}

// Is reports whether the node exists and is of that kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Get follows keys down through maps. A key in other letter case is taken if
// the exact one is absent, since some tools accept it.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		var found *Node
		for _, member := range n.Members() {
			if member.Key == key || (found == nil || found.Key != key) && strings.EqualFold(member.Key, key) {
				found = member
			}
		}
		n = found
	}
	return n
}

// First returns the member under the first of the keys that is present and not null.
func (n *Node) First(keys ...string) *Node {
	for _, key := range keys {
		if member := n.Get(key); member != nil && member.Kind != Null {
			return member
		}
	}
	return nil
}

// Members returns a map's members, and nothing for any other node.
func (n *Node) Members() []*Node {
	if !n.Is(Map) {
		return nil
	}
	return n.Children
}

// Items returns a list's items. Any other value counts as a list of itself.
func (n *Node) Items() []*Node {
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case n.Kind == List:
		return n.Children
	}
	return []*Node{n}
}

// Text returns a string's or scalar's text, and "" for any other node.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.Value
}

// Texts returns the text of each of [Node.Items].
func (n *Node) Texts() []string {
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.Value)
	}
	return texts
}

// Equals reports whether the node's text is one of the values, in any letter case.
func (n *Node) Equals(values ...string) bool {
	return n != nil && slices.ContainsFunc(values, func(v string) bool { return strings.EqualFold(strings.TrimSpace(n.Value), v) })
}

// True reports whether the node switches something on.
func (n *Node) True() bool { return n.Equals("true", "on", "yes", "1") }

// False reports whether the node is present and switches something off.
func (n *Node) False() bool { return n.Equals("false", "off", "no", "0") }

// Path returns the keys from the root, joined by dots. List indexes are left out.
func (n *Node) Path() string {
	if n == nil || n.Parent == nil {
		return ""
	}
	above := n.Parent.Path()
	if above == "" || n.Parent.Kind == List {
		return above + n.Key
	}
	return above + "." + n.Key
}

// Walk calls visit for the node and everything below it.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, child := range n.Children {
		child.Walk(visit)
	}
}

// Canonical spells the node's meaning as JSON with sorted keys. If leaf is not
// nil, it gives the text for each string.
func (n *Node) Canonical(leaf func(*Node) string) string {
	return string(n.appendCanonical(nil, leaf))
}

func (n *Node) appendCanonical(b []byte, leaf func(*Node) string) []byte {
	switch {
	case n == nil || n.Kind == Null:
		return append(b, "null"...)
	case n.Kind == Scalar:
		return append(b, n.Value...)
	case n.Kind == String && leaf != nil:
		return strconv.AppendQuote(b, leaf(n))
	case n.Kind == String:
		return strconv.AppendQuote(b, n.Value)
	}
	children, brackets := n.Children, "[]"
	if n.Kind == Map {
		children, brackets = slices.Clone(children), "{}"
		slices.SortStableFunc(children, func(a, b *Node) int { return strings.Compare(a.Key, b.Key) })
	}
	b = append(b, brackets[0])
	for i, child := range children {
		if i > 0 {
			b = append(b, ',')
		}
		if n.Kind == Map {
			b = append(strconv.AppendQuote(b, child.Key), ':')
		}
		b = child.appendCanonical(b, leaf)
	}
	return append(b, brackets[1])
}
