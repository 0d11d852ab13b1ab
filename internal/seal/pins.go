package seal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/pin"
	"github.com/doorseal/doorseal/internal/safefile"
	"github.com/doorseal/doorseal/internal/state"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

const stagedVersion = 1

// Staged is what a live server offered, waiting for the next seal. Nothing trusts it before that seal's review.
type Staged struct {
	Path   string `json:"path"`
	Server string `json:"server"`
	Launch string `json:"launch"`
	// Listing is nil where the server's pin is to end.
	Listing *pin.Listing `json:"listing"`
}

type stagedFile struct {
	Version int      `json:"version"`
	Servers []Staged `json:"servers"`
}

// IsFor reports whether it was read from a server's entry as that now is.
func (s Staged) IsFor(server *fact.Fact) bool {
	return attest.Pin{Path: s.Path, Server: s.Server, Launch: s.Launch}.IsFor(server)
}

func (m memory) stagedPath() string { return m.path + ".pins" }

// StagedPins returns what waits for the tree's next seal.
func StagedPins(tree *source.Tree) ([]Staged, error) {
	m := memoryOf(folderOf(tree, Options{}))
	var file stagedFile
	err := state.Read(m.stagedPath(), stagedVersion, &file)
	if m.path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, hint.With(fmt.Errorf("the pins that wait for a seal, in %s, cannot be read: %w", m.stagedPath(), err),
			`delete that file, and run "doorseal mcp pin" again`)
	}
	return file.Servers, nil
}

// Stage replaces what waits for a server's entry with the given, which may be nothing.
func Stage(tree *source.Tree, server *fact.Fact, with ...Staged) error {
	release, err := Reserve(tree)
	if err != nil {
		return err
	}
	defer release()
	staged, err := StagedPins(tree)
	if err != nil {
		return err
	}
	staged = slices.DeleteFunc(staged, func(s Staged) bool { return s.IsFor(server) })
	return memoryOf(folderOf(tree, Options{})).writeStaged(append(staged, with...))
}

func (m memory) writeStaged(staged []Staged) error {
	if len(staged) == 0 {
		return safefile.Remove(m.stagedPath())
	}
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // definitions keep their spelling
	if err := encoder.Encode(stagedFile{stagedVersion, staged}); err != nil {
		return err
	}
	return safefile.WritePrivate(m.stagedPath(), []byte(data.String()))
}

// Pin gives the draft a pin for each server that has one, and adds the differences to its changes. Fresh
// returns a server's staged pin, which is nil for one that ends; without that, the sealed one is kept.
func (d *Draft) Pin(servers []fact.Fact, fresh func(*fact.Fact) (p *attest.Pin, staged bool)) {
	isPersonal := func(f fact.Fact) bool { return f.Scope != fact.Project }
	if d.Project != nil {
		d.pinInto(d.Project, d.Since, slices.DeleteFunc(slices.Clone(servers), isPersonal), fresh)
	}
	d.pinInto(d.Personal, d.status.Personal, slices.DeleteFunc(slices.Clone(servers), func(f fact.Fact) bool { return !isPersonal(f) }), fresh)
}

func (d *Draft) pinInto(next *attest.Lock, last *attest.Seal, servers []fact.Fact, fresh func(*fact.Fact) (*attest.Pin, bool)) {
	var sealed []attest.Pin
	if last != nil {
		sealed = last.Lock.Pins
	}
	compared := make([]bool, len(sealed))
	for _, server := range servers {
		now, staged := fresh(&server)
		old := slices.IndexFunc(sealed, func(p attest.Pin) bool { return p.IsFor(&server) })
		if !staged && old >= 0 {
			now = &sealed[old]
		}
		if now == nil {
			continue
		}
		if old < 0 { // the pin from before the entry changed shows what is new
			old = slices.IndexFunc(sealed, func(p attest.Pin) bool { return p.Path == server.Path && p.Server == server.Name })
		}
		var before []attest.Definition
		if old >= 0 {
			before, compared[old] = sealed[old].Definitions, true
		} else {
			d.pinChange(server, attest.Added, "is pinned")
		}
		next.Pins = append(next.Pins, *now)
		for _, difference := range pin.Compare(before, now.Definitions) {
			d.pinChange(server, changeName(difference), "pin: "+difference.String())
		}
	}
	for i, old := range sealed {
		if compared[i] {
			continue
		}
		server, why := fact.Fact{Path: old.Path, Line: 1, Name: old.Server, Scope: fact.Project, Dir: "."}, "its entry is gone"
		if at := slices.IndexFunc(servers, func(f fact.Fact) bool { return f.Path == old.Path && f.Name == old.Server }); at >= 0 {
			if server, why = servers[at], `its entry changed, and "doorseal mcp pin" has not read it since`; old.IsFor(&server) {
				why = "it was forgotten"
			}
		}
		d.pinChange(server, attest.Removed, "is no longer pinned: "+why)
	}
}

func changeName(d pin.Difference) string {
	switch {
	case d.Old == nil:
		return attest.Added
	case d.New == nil:
		return attest.Removed
	}
	return attest.Changed
}

func (d *Draft) pinChange(server fact.Fact, name, words string) {
	words = "MCP server " + server.Name + " " + words
	f := fact.Fact{
		Kind: fact.Drift, Name: name, Value: words, Identity: fact.IdentityOf(name, words),
		Path: server.Path, Line: server.Line, Tool: server.Tool, Scope: server.Scope, Dir: server.Dir,
	}
	d.Changes = append(d.Changes, *f.Add(fact.NewMark).Set(fact.AttrKind, string(fact.Tool)).Set(fact.AttrCommand, d.status.sealCommand()))
}
