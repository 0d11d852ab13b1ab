package gate

import (
	"context"

	"github.com/doorseal/doorseal/internal/source"
)

// Check is the gate. The tree's Project may be a snapshot of its Dir.
func Check(ctx context.Context, tree *source.Tree, options Options) (*Result, error) {
	return Scan(ctx, tree, options)
}
