// Code generated from the folders in adapter/ by "go generate". DO NOT EDIT.

package scanner

import (
	"github.com/doorseal/doorseal/internal/scanner/adapter"
	"github.com/doorseal/doorseal/internal/scanner/adapter/claude"
)

// Adapters lists every tool that is read.
var Adapters = []*adapter.Adapter{
	&claude.Adapter,
}
