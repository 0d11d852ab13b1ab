package doc

import "strings"

// A Reading is one way in which a tool may understand a document.
type Reading struct {
	Root *Node
	// Written is set on a document's usual reading. It is Root with any key that is given twice.
	Written *Node
	// Cause says how this reading departs from the usual one, at Offset.
	Cause  string
	Offset int
	// Rare marks a reading that is worth judging but is no sign of a trick.
	Rare bool
}

// readings returns root as most tools read it, where the last of two equal keys
// wins, and then as the others do, if that could differ.
func readings(root *Node) []Reading {
	var repeated, recased *Node
	root.Walk(func(n *Node) {
		if len(n.Members()) < 2 {
			return
		}
		exact, folded := make(map[string]bool, len(n.Children)), make(map[string]bool, len(n.Children))
		for _, member := range n.Children {
			lower := strings.ToLower(member.Key)
			switch {
			case exact[member.Key] && (repeated == nil || strings.HasPrefix(repeated.Key, "//")):
				repeated = member
			case !exact[member.Key] && folded[lower]:
				recased = member
			}
			exact[member.Key], folded[lower] = true, true
		}
	})
	all := []Reading{{Root: root}}
	if repeated != nil {
		same := func(key string) string { return key }
		all = []Reading{
			{Root: root.deduplicate(same, true)},
			{Root: root.deduplicate(same, false), Cause: `the key "` + repeated.Key + `" is given twice`, Offset: repeated.Offset},
		}
	}
	all[0].Written = root
	if recased != nil { // Go programs match keys in any letter case
		all = append(all, Reading{Root: root.deduplicate(strings.ToLower, true), Rare: true})
	}
	return all
}

// deduplicate copies the tree, keeping the first or last member for each key.
func (n *Node) deduplicate(identity func(string) string, lastWins bool) *Node {
	clone := &Node{Kind: n.Kind, Key: n.Key, Value: n.Value, Offset: n.Offset}
	winner := map[string]*Node{}
	for _, member := range n.Members() {
		if key := identity(member.Key); lastWins || winner[key] == nil {
			winner[key] = member
		}
	}
	for _, child := range n.Children {
		if n.Kind == List || winner[identity(child.Key)] == child {
			clone.add(child.deduplicate(identity, lastWins))
		}
	}
	return clone
}

// Detached returns a copy of n as a document of its own, so that paths start from it.
func Detached(n *Node) *Node {
	root := n.deduplicate(func(key string) string { return key }, true)
	root.Key = ""
	return root
}
