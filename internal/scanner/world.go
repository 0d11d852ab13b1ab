package scanner

import (
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/source"
)

// newWorld gives the machines their front ends and their models of programs.
func newWorld(tree *source.Tree) *flow.World {
	return &flow.World{
		Tree: tree,
		Program: func(_ *flow.Machine, argv []flow.Value, stdin flow.Value) flow.Value {
			return flow.Derived(stdin).Mixing(argv...)
		},
		Languages: map[flow.Language]flow.FrontEnd{},
	}
}
