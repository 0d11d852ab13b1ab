// Package pin is what is kept of an MCP server's definitions, and how two sets of them differ.
package pin

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/mcp/rawjson"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/text"
)

// A Kind is a sort of definition, named as in a lock.
type Kind string

// What a server tells a model before anything is called.
const (
	Instructions Kind = "instructions"
	Prompt       Kind = "prompt"
	Tool         Kind = "tool"
)

const (
	maxDefinition = 1 << 20
	maxSummary    = 500
)

// A Pin holds the approved definitions of one entry in a client's config.
type Pin struct {
	Path, Server string
	// Launch is the digest of how the entry starts or reaches the server.
	Launch string
	// Alias is what the server calls itself, under which some clients cache its tools.
	Alias       string
	Definitions []Definition
}

// A Key names a definition. Instructions have no name.
type Key struct {
	Kind Kind
	Name string
}

func (k Key) String() string {
	if k.Kind == Instructions {
		return string(k.Kind)
	}
	return fmt.Sprintf("%s %.80q", k.Kind, k.Name)
}

// A Definition is what is kept of one tool or prompt, or of the instructions.
type Definition struct {
	Key
	// Summary is the start of its description, for people.
	Summary string
	// Digest covers all of it, and alone decides whether it is the pinned one.
	Digest string
	// Fields holds "key:hash" for each of its members, to tell which have changed.
	Fields []string
	// Wording is as in [fact.Fact].
	Wording string
}

// Define reads a definition from valid JSON. With an error it still has its key.
func Define(kind Kind, raw []byte) (Definition, error) {
	d, members, description := Definition{Key: Key{Kind: kind}}, rawjson.Members(raw), raw
	if kind != Instructions {
		d.Name, description = rawjson.String(members.Get("name")), members.Get("description")
	}
	switch {
	case len(raw) > maxDefinition:
		return d, errors.New("it is larger than 1 MiB")
	case kind == Instructions && !rawjson.Starts(raw, '"'):
		return d, errors.New("it is not a text")
	case kind != Instructions && d.Name == "":
		return d, errors.New("it has no name")
	}
	canonical, err := rawjson.Canonical(raw)
	if err := cmp.Or(err, members.Unambiguous()); err != nil {
		return d, err
	}
	d.Digest, d.Summary = fact.Digest(string(kind), string(canonical)), rawjson.String(description)
	for _, member := range members {
		value, _ := rawjson.Canonical(member.Value) // it is a part of what has passed
		sum := sha256.Sum256(value)
		d.Fields = append(d.Fields, fieldName(member.Key)+":"+base64.RawURLEncoding.EncodeToString(sum[:6]))
	}
	slices.Sort(d.Fields)
	return d, nil
}

// fieldName keeps a server's own keys out of messages, which a model may read.
func fieldName(key string) string {
	if text.MatchAny("name title description inputSchema outputSchema annotations execution icons arguments _meta", key) {
		return key
	}
	return "other"
}

// Summarise makes a description fit for a lock or a message.
func Summarise(description string) string {
	return text.Clip(redact.Text(text.Clip(description, 2*maxSummary)), maxSummary)
}

// Differences names the fields in which a definition is not the old one.
func (d Definition) Differences(old Definition) string {
	var names []string
	for _, field := range slices.Concat(d.Fields, old.Fields) {
		if name, _, _ := strings.Cut(field, ":"); slices.Contains(d.Fields, field) != slices.Contains(old.Fields, field) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return cmp.Or(strings.Join(slices.Compact(names), ", "), "text")
}

// Change says how a definition came to differ from the old one, and quotes both.
func (d Definition) Change(old Definition) string {
	said := "changed in " + d.Differences(old)
	if now := Summarise(d.Summary); now != old.Summary {
		said += fmt.Sprintf(", from `%s` to `%s`", old.Summary, now)
	}
	return said
}

// A Listing is all that a server offers, as it was sent.
type Listing struct {
	Alias        string            `json:"alias,omitempty"`
	Instructions json.RawMessage   `json:"instructions,omitempty"`
	Tools        []json.RawMessage `json:"tools,omitempty"`
	Prompts      []json.RawMessage `json:"prompts,omitempty"`
}

// Definitions returns what a lock keeps of the listing, in order. Wording gives that of one definition.
func (l *Listing) Definitions(wording func([]byte) string) ([]Definition, error) {
	raws := map[Kind][]json.RawMessage{Tool: l.Tools, Prompt: l.Prompts}
	if !IsEmpty(l.Instructions) {
		raws[Instructions] = []json.RawMessage{l.Instructions}
	}
	var all []Definition
	seen := map[Key]string{}
	for _, kind := range []Kind{Instructions, Prompt, Tool} {
		for _, raw := range raws[kind] {
			d, err := Define(kind, raw)
			if digest, twice := seen[d.Key]; err == nil && digest == d.Digest {
				continue
			} else if twice {
				err = errors.New("it is listed twice, in different forms")
			}
			if err != nil {
				return nil, fmt.Errorf("its %s cannot be pinned: %w", d.Key, err)
			}
			d.Summary, d.Wording = Summarise(d.Summary), wording(raw)
			all, seen[d.Key] = append(all, d), d.Digest
		}
	}
	slices.SortFunc(all, func(a, b Definition) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return all, nil
}

// IsEmpty reports whether a value says nothing.
func IsEmpty(raw []byte) bool {
	return len(raw) == 0 || bytes.Equal(raw, []byte("null")) || bytes.Equal(raw, []byte(`""`))
}

// IsFor reports whether the pin was made from a server's entry as it now is.
func (p Pin) IsFor(server *fact.Fact) bool {
	return server.Launch != nil && p.Path == server.Path && p.Server == server.Name && p.Launch == server.Launch.Digest
}

// A Difference is one definition that was added, changed or removed. Old or New is nil for one that is absent.
type Difference struct{ Old, New *Definition }

// Compare returns how two sets of definitions differ.
func Compare(before, after []Definition) (differences []Difference) {
	left := make(map[Key]*Definition, len(before))
	for i, d := range before {
		left[d.Key] = &before[i]
	}
	for i, d := range after {
		if old := left[d.Key]; old == nil || old.Digest != d.Digest {
			differences = append(differences, Difference{old, &after[i]})
		}
		delete(left, d.Key)
	}
	for _, d := range before {
		if old := left[d.Key]; old != nil {
			differences = append(differences, Difference{Old: old})
		}
	}
	return differences
}

func (d Difference) String() string {
	switch {
	case d.New == nil:
		return fmt.Sprintf("%s is gone", d.Old.Key)
	case d.Old == nil:
		return fmt.Sprintf("new %s: `%s`", d.New.Key, d.New.Summary)
	}
	return fmt.Sprintf("%s %s", d.New.Key, d.New.Change(*d.Old))
}
