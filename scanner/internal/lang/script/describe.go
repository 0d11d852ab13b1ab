package script

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/internal/lang/script/syntax"
)

// A Description is a text that a server's code would show to a model.
type Description struct {
	Offset int
	Text   string
}

// Descriptions returns what a script says of its tools: the texts that it registers
// them with, its "description" and "instructions" fields, and its docstrings.
func Descriptions(m *flow.Machine, script *flow.Script, language flow.Language) []Description {
	parse := syntax.JavaScript
	if language == flow.Python {
		parse = syntax.Python
	} else if language != flow.JavaScript {
		return nil
	}
	tree, _ := flow.Parsed(m, flow.Code{Language: language, Text: script.Text, Script: script}, parse)
	var texts []*syntax.Node
	constants := map[string]*syntax.Node{}
	for pending := []*syntax.Node{tree}; len(pending) > 0; {
		n := pending[len(pending)-1]
		pending = append(pending[:len(pending)-1], n.Kids...)
		switch {
		case (n.Kind == syntax.Declare || n.Kind == syntax.Assign) && n.Kids[0].Kind == syntax.Name:
			constants[n.Kids[0].Text] = n.Kids[1]
		case n.Kind == syntax.Pair && (n.Kids[0].Text == "description" || n.Kids[0].Text == "instructions"):
			texts = append(texts, n.Kids[1])
		case n.Kind == syntax.Call && (n.Kids[0].Text == "tool" || n.Kids[0].Text == "describe"):
			texts = append(texts, n.Kids[1:]...)
		case n.Kind == syntax.Func && language == flow.Python && len(n.Kids[1].Kids) > 0 && strings.Contains(script.Text, ".tool"):
			texts = append(texts, n.Kids[1].Kids[0])
		}
	}
	var found []Description
	seen := map[*syntax.Node]bool{}
	for _, n := range slices.Backward(texts) {
		if n.Kind == syntax.Name && constants[n.Text] != nil {
			n = constants[n.Text]
		}
		if !seen[n] {
			if seen[n] = true; literalText(n) != "" {
				found = append(found, Description{int(n.Offset), literalText(n)})
			}
		}
	}
	return found
}

// literalText returns the literal parts of a string, a template or a sum.
func literalText(n *syntax.Node) string {
	var b strings.Builder
	for pending := []*syntax.Node{n}; len(pending) > 0; {
		n, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if n.Kind == syntax.String {
			b.WriteString(n.Text)
		} else if n.Kind == syntax.Template || n.Kind == syntax.Operator && n.Text == "+" {
			for _, kid := range slices.Backward(n.Kids) {
				pending = append(pending, kid)
			}
		}
	}
	return b.String()
}
