package sandbox

import (
	"context"
	"io"

	"github.com/doorseal/doorseal/internal/sandbox/wire"
)

// Track notes the state of the workspace, before the first command. What git ignores is left out
// of every report, unless a pattern in copyOut covers it.
func (s *Sandbox) Track(copyOut []string) error {
	return s.client.Track(wire.Track{Dir: []byte(s.dir), CopyOut: copyOut})
}

// Changes returns the guest's report of what changed since Track, in the form of package change.
func (s *Sandbox) Changes(ctx context.Context, known string) io.ReadCloser {
	return s.client.Download(ctx, wire.KindChanges, known)
}

// Object returns what the guest says is the git object with that hash.
func (s *Sandbox) Object(ctx context.Context, name string) io.ReadCloser {
	return s.client.Download(ctx, wire.KindObject, name)
}
