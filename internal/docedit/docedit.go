// Package docedit changes entries in a JSON, TOML or YAML file that someone else owns. Comments, order, layout,
// encoding and line ends stay as they were everywhere else. Offsets count in the text as the scanner reads it.
package docedit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/internal/text"
)

// A Format is a document's syntax.
type Format string

// The formats. JSON may have comments and trailing commas, or be JSON5.
const (
	JSON Format = "JSON"
	TOML Format = "TOML"
	YAML Format = "YAML"
)

// FormatOf goes by a file's name. What is neither TOML nor YAML is taken for JSON.
func FormatOf(name string) Format {
	switch fspath.Ext(name) {
	case ".toml":
		return TOML
	case ".yaml", ".yml":
		return YAML
	}
	return JSON
}

// Read returns every reading of a text. With an error comes what a lenient tool would still read.
func (f Format) Read(src string) ([]doc.Reading, error) {
	return map[Format]func(string) ([]doc.Reading, error){JSON: doc.JSON, TOML: doc.TOML, YAML: doc.YAML}[f](src)
}

// A Document is one state of a file. No method changes it.
type Document struct {
	Format Format
	Data   []byte
	// Readings are all the ways in which a tool may understand it.
	Readings []doc.Reading
	// JSON5 is set if a reader of JSON with comments would refuse it.
	JSON5 bool

	text string
}

// Parse reads a file that has no syntax error.
func Parse(format Format, data []byte) (*Document, error) {
	d := &Document{Format: format, Data: data, text: text.Decode(data)}
	var err error
	if d.Readings, err = format.Read(d.text); err != nil && format == JSON {
		d.Readings, err = doc.JSON5(d.text)
		d.JSON5 = true
	}
	if err != nil {
		return nil, errors.New("it is not valid " + string(format)) // the parser's message may quote a secret
	}
	return d, nil
}

// Root returns the first document in the file as it is written, with any key that is given twice. It may be nil.
func (d *Document) Root() *doc.Node {
	if len(d.Readings) == 0 {
		return nil
	}
	return d.Readings[0].Written
}

// A Leaf is a value that a document holds, under the keys in Path.
type Leaf struct{ Path, Value string }

// Leaves lists what the document says. A nil one says nothing.
func (d *Document) Leaves() []Leaf { return d.leavesBut(nil) }

// leavesBut leaves out an entry, which may be nil, and its aliases.
func (d *Document) leavesBut(entry *doc.Node) (all []Leaf) {
	var visit func(n *doc.Node)
	visit = func(n *doc.Node) {
		if entry != nil && n.Offset == entry.Offset && n.Key == entry.Key && n.Kind == entry.Kind && n.Parent != nil {
			return
		}
		if n.Is(doc.String) || n.Is(doc.Scalar) {
			all = append(all, Leaf{n.Path(), n.Canonical(nil)})
		}
		for _, child := range n.Children {
			visit(child)
		}
	}
	for _, root := range d.roots() {
		visit(root)
	}
	return all
}

// roots returns each document in the file as it is written.
func (d *Document) roots() (all []*doc.Node) {
	for i := 0; d != nil && i < len(d.Readings); i++ {
		if root := d.Readings[i].Written; root != nil {
			all = append(all, root)
		}
	}
	return all
}

// An editor gathers edits that are made at once.
type editor struct {
	*Document
	edits []text.Edit
	// gone are the entries between brackets that are to go, and added the texts of those that are to come, by parent.
	gone  map[*doc.Node]bool
	added map[*doc.Node][]string
	// spelling holds strings as they were written, so that one which moves stays the same.
	spelling map[string]string
}

func (d *Document) edit() *editor {
	return &editor{Document: d, gone: map[*doc.Node]bool{}, added: map[*doc.Node][]string{}, spelling: map[string]string{}}
}

func (e *editor) put(from, to int, with string) {
	e.edits = append(e.edits, text.Edit{From: from, To: to, With: with})
}

// bytes returns the file with the edits made.
func (e *editor) bytes() []byte {
	parents := slices.Collect(maps.Keys(e.added))
	for n := range e.gone {
		parents = append(parents, n.Parent)
	}
	settled := map[*doc.Node]bool{}
	for _, parent := range parents {
		if !settled[parent] && !e.isGone(parent) {
			settled[parent] = true
			e.settle(parent)
		}
	}
	raw, _ := text.Unpack(e.Data)
	if strings.Count(raw, "\r\n")*2 > strings.Count(raw, "\n") {
		for i, edit := range e.edits {
			e.edits[i].With = strings.ReplaceAll(edit.With, "\n", "\r\n")
		}
	}
	return text.SpliceFile(e.Data, e.edits...)
}

func (e *editor) isGone(n *doc.Node) bool { return n != nil && (e.gone[n] || e.isGone(n.Parent)) }
