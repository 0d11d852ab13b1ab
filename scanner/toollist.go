package scanner

import (
	"fmt"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/adapter"
	"github.com/doorseal/doorseal/scanner/internal/catalog"
	"github.com/doorseal/doorseal/scanner/source"
)

// ScanToolList turns an MCP server's answer to "tools/list" into facts that are ready
// for the rules. They stand at the server's own place.
func ScanToolList(server fact.Fact, result []byte) ([]fact.Fact, error) {
	tree := &source.Tree{}
	file := adapter.File{Tree: tree, Agents: catalog.Agents(), Tool: server.Tool, Path: server.Path, Dir: server.Dir, Scope: server.Scope, Text: string(result)}
	output := file.ReadText(adapter.JSON(func(f *adapter.File, root *doc.Node) { f.Tools(server.Name, root) }))
	a := newAnalyser(tree, output.Entries)
	for _, e := range output.Entries {
		if e.Kind == fact.Problem {
			return nil, fmt.Errorf("cannot read the tools of %s: %s", server.Name, e.Value)
		}
		e.Line, e.Excerpt = server.Line, ""
		for i := range e.Prompts {
			e.Prompts[i].Line = server.Line
		}
		a.analyse(e, nil)
	}
	return a.assemble(output).Facts, nil
}
