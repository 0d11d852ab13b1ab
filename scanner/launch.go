package scanner

import "github.com/doorseal/doorseal/scanner/fact"

type launchKey struct {
	path, digest string
	offset       int
}

func launchKeyOf(server *fact.Fact) launchKey {
	return launchKey{server.Path, server.Launch, server.Offset}
}

// Launch returns how a server among the facts is started or reached, or nil. Unlike a fact, it
// may hold secrets. A result that was encoded and decoded again has none.
func (r *Result) Launch(server *fact.Fact) *fact.Launch { return r.launches[launchKeyOf(server)] }

func (r *Result) keepLaunch(server *fact.Fact, launch *fact.Launch) {
	if r.launches == nil {
		r.launches = map[launchKey]*fact.Launch{}
	}
	if key := launchKeyOf(server); r.launches[key] == nil {
		r.launches[key] = launch
	}
}
