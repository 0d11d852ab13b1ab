package scanner

import (
	"github.com/doorseal/doorseal/internal/scanner/batch"
	"github.com/doorseal/doorseal/internal/scanner/code"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/scanner/powershell"
	"github.com/doorseal/doorseal/internal/scanner/program"
	"github.com/doorseal/doorseal/internal/scanner/shell"
	"github.com/doorseal/doorseal/internal/source"
)

// NewWorld gives the machines their front ends and their models of programs.
func NewWorld(tree *source.Tree) *flow.World {
	return &flow.World{
		Tree:     tree,
		Program:  program.Run,
		Variable: program.Variable,
		Languages: map[flow.Language]flow.FrontEnd{
			flow.Shell:      shell.Run,
			flow.PowerShell: powershell.Run,
			flow.JavaScript: code.JavaScript,
			flow.Python:     code.Python,
			flow.Ruby:       code.Ruby,
			flow.Perl:       code.Perl,
			flow.PHP:        code.PHP,
			flow.Other:      flow.Quotations,
			flow.Batch:      batch.Run,
		},
	}
}
