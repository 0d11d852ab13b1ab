package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/attest"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/pin"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/seal"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/source"
)

// Servers returns the entries that can be pinned, each once. It leaves out those that no client
// starts from here, such as an example's, since the rules go easier on them.
func (r *Result) Servers() (servers []fact.Fact) {
	seen := map[[3]string]bool{}
	for _, f := range r.Facts {
		if f.Kind != fact.Server || f.Launch == "" || f.Outside || f.Has(fact.Sample) || f.Start != fact.Auto && f.Start != fact.Model {
			continue
		}
		if key := [3]string{f.Path, f.Name, f.Launch}; !seen[key] {
			seen[key], servers = true, append(servers, f)
		}
	}
	return servers
}

func emptyPin(server *fact.Fact) attest.Pin {
	return attest.Pin{Path: server.Path, Server: server.Name, Launch: server.Launch}
}

// Listed returns the pin of what a server offers, and its facts for the rules.
func Listed(server *fact.Fact, listing *pin.Listing) (*attest.Pin, []fact.Fact, error) {
	p := emptyPin(server)
	p.Alias = text.Clip(redact.Text(listing.Alias), 100)
	data, err := json.Marshal(listing)
	if err == nil {
		p.Definitions, err = listing.Definitions(scanner.Internal.Wording)
	}
	if err != nil {
		return nil, nil, err
	}
	facts, err := scanner.ScanToolList(*server, data)
	return &p, facts, err
}

// addPins puts the sealed and the staged pins in the draft. The staged ones are judged with the rest.
func (r *Review) addPins(tree *source.Tree) error {
	staged, err := seal.StagedPins(tree)
	if err != nil {
		return err
	}
	r.Draft.Pin(r.Servers(), func(server *fact.Fact) (*attest.Pin, bool) {
		at := slices.IndexFunc(staged, func(s seal.Staged) bool { return s.IsFor(server) })
		if at < 0 || staged[at].Listing == nil {
			return nil, at >= 0
		}
		p, facts, unusable := Listed(server, staged[at].Listing)
		if r.Facts = append(r.Facts, facts...); unusable != nil {
			err = hint.With(fmt.Errorf("MCP server %s: %w", server.Name, unusable), `read it again with "doorseal mcp pin"`)
		}
		return p, true
	})
	return err
}

// SealedPins returns a server's pins from the tree's seals that verify, and reads nothing else of
// the tree. With none, the error says what is wrong with the seal, if anything is.
func SealedPins(tree *source.Tree, server string, options Options) ([]attest.Pin, error) {
	policy, err := options.trust()
	if err != nil {
		return nil, err
	}
	status, err := seal.Inspect(tree, policy, options.Seal)
	if err != nil {
		return nil, err
	}
	pins := slices.DeleteFunc(pinsIn(status.Current, status.Personal), func(p attest.Pin) bool { return p.Server != server })
	if problems := status.Problems(); len(pins) == 0 && len(problems) > 0 {
		return nil, errors.New(problems[0].Value)
	}
	return pins, nil
}

// pinsIn joins those of seals, which may be nil.
func pinsIn(seals ...*attest.Seal) (pins []attest.Pin) {
	for _, seal := range seals {
		if seal != nil {
			pins = append(pins, seal.Lock.Pins...)
		}
	}
	return pins
}

// offPin returns a fact for each cached definition of a pinned server that no pin holds.
func offPin(facts []fact.Fact, pins []attest.Pin) (found []fact.Fact) {
	for _, f := range facts {
		// Cursor keeps a server's resources beside its tools.
		if len(pins) == 0 || f.Kind != fact.Tool || !f.Has(fact.Cached) || strings.Contains(f.Path, "/resources/") {
			continue
		}
		server := f.Attrs[fact.AttrServer]
		name := strings.TrimPrefix(strings.TrimPrefix(f.Name, server+"/"), fact.PromptPrefix)
		isPinned, agrees, how := false, false, "new"
		for _, p := range pins {
			if !cachedAs(p, server) {
				continue
			}
			isPinned = true
			for _, d := range p.Definitions {
				// VS Code rewrites a name that it does not like.
				sameName := strings.Map(plainName, d.Name) == strings.Map(plainName, name)
				if sameName || d.Kind == attest.Instructions && name == fact.ServerInstructions {
					agrees, how = agrees || d.Wording == f.Wording, "changed"
				}
			}
		}
		if isPinned && !agrees {
			f.Traits, f.Attrs, f.Capabilities = []fact.Trait{fact.OffPin}, fact.Attrs{fact.AttrServer: server}, nil
			found = append(found, *f.Set(fact.AttrPin, how))
		}
	}
	return found
}

// cachedAs reports whether a client's cache could have a pin's server under a name. Cursor
// calls a project's server "project-0-FOLDER-NAME".
func cachedAs(p attest.Pin, name string) bool {
	return strings.EqualFold(name, p.Server) || name == p.Alias || text.Match("project-*-"+fspath.Fold(p.Server), name)
}

func plainName(r rune) rune {
	if r|0x20 >= 'a' && r|0x20 <= 'z' || r >= '0' && r <= '9' {
		return r
	}
	return '_'
}
