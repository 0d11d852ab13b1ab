// Package fact is the vocabulary that the scanner, the seal and the rules share.
// Facts know no tool's syntax. Their JSON form is the output of "list" and the
// input of every policy, so a field or value, once released, stays.
package fact

import (
	"cmp"
	"slices"
)

// Kind says what a fact is about.
type Kind string

// The kinds, with what Name and Value hold for each.
const (
	Command     Kind = "command"     // its trigger; the command line
	Server      Kind = "server"      // an MCP server's name; its command line or URL
	Tool        Kind = "tool"        // "server/tool"; the start of its description
	Permission  Kind = "permission"  // the key; what it grants
	Endpoint    Kind = "endpoint"    // the key; the URL
	Env         Kind = "env"         // the variable; its value
	Instruction Kind = "instruction" // the sort of text, such as "skill"; nothing
	Package     Kind = "package"     // the package; its version, if fixed
	Script      Kind = "script"      // a file that a command reaches: "script", or which part of it; nothing
	Setting     Kind = "setting"     // a key that doorseal does not know; its value
	Problem     Kind = "problem"     // why something was not read, or not plainly; the details
	Drift       Kind = "drift"       // "added", "changed" or "removed"; the change in words
	Seal        Kind = "seal"        // what is wrong with the seal; the details
	Audit       Kind = "audit"       // under --vulns, an advisory, or why a lockfile was left out; the package and its version, or the details
)

// Scope says whose file a fact comes from.
type Scope string

// Project files come from strangers; the others are their owner's choice.
const (
	Project  Scope = "project"
	Personal Scope = "personal" // in the project's folder, but kept out of git
	User     Scope = "user"
	System   Scope = "system"
)

// Start says what sets a command going, or loads a text.
type Start string

// The starts, from the least supervised to the most.
const (
	Auto    Start = "auto"    // nobody types it: a hook, a server, a folder-open task
	Install Start = "install" // a package manager, while it installs
	Model   Start = "model"   // the model decides: a skill, a script that an instruction names
	CI      Start = "ci"      // a workflow, on a runner
	Manual  Start = "manual"  // a person asks for it by name
)

// A Fact is one thing that a file sets up.
type Fact struct {
	// ID is the same from scan to scan while the fact keeps its file, kind and name.
	ID    string `json:"id"`
	Kind  Kind   `json:"kind"`
	Path  string `json:"path"`
	Line  int    `json:"line"`
	Tool  string `json:"tool"`
	Scope Scope  `json:"scope"`
	// Dir is the folder that the file configures: "." or, in a monorepo, a sub-folder.
	Dir   string `json:"dir"`
	Name  string `json:"name"`
	Value string `json:"value"`

	Trigger string `json:"trigger,omitempty"`
	Start   Start  `json:"start,omitempty"`
	// Click is set where every tool that reads the file asks before it first runs this.
	Click bool `json:"click"`

	Traits       []string          `json:"traits,omitempty"`
	Attrs        map[string]string `json:"attrs,omitempty"`
	Capabilities []Capability      `json:"capabilities,omitempty"`

	// Outside marks content from beyond the scanned root, which is judged but
	// never quoted or locked.
	Outside bool `json:"outside,omitempty"`

	// Digest covers the fact's whole meaning, and nothing of its formatting.
	Digest string `json:"digest"`
	// Marks are the parts of the meaning that a change may not add unreviewed.
	// A hook has one, for all of it but literal tokens; an instruction has one
	// for each command, import and URL in it. A new digest with no new mark is
	// drift that only informs.
	Marks []string `json:"-"`
	// Frame is a digest of what decides whether the fact applies, and Digest leaves
	// out, such as the exact keys above it. A change to it counts as a new mark.
	Frame string `json:"-"`
	// Gist, if set, is a Digest that also leaves out how a text's front matter is written.
	Gist string `json:"-"`
	// Excerpt is the source at Line.
	Excerpt string `json:"-"`
	// Offset is where the fact's whole entry starts in the file's decoded text.
	Offset int `json:"-"`
	// Launch is how a server is started or reached.
	Launch *Launch `json:"-"`
	// Wording is the digest of a tool's descriptions and parameter names, which every client's cache keeps.
	Wording string `json:"-"`
}

// A Launch is spelled as in the config. It may hold secrets, and is never shown or stored.
type Launch struct {
	Argv []string
	Dir  string
	Env  map[string]string

	URL     string
	Headers map[string]string

	// Digest covers all of it but literal secrets.
	Digest string
}

// Has reports whether the fact has the trait.
func (f *Fact) Has(trait string) bool { return slices.Contains(f.Traits, trait) }

// IsTrigger reports whether the fact is a command or a server that starts by itself.
func (f *Fact) IsTrigger() bool { return f.Start == Auto && (f.Kind == Command || f.Kind == Server) }

// Add gives the fact traits, and returns it.
func (f *Fact) Add(traits ...string) *Fact {
	for _, trait := range traits {
		if !f.Has(trait) {
			f.Traits = append(f.Traits, trait)
		}
	}
	return f
}

// Set records an attribute unless it is empty, and returns the fact.
func (f *Fact) Set(key, value string) *Fact {
	if value != "" {
		if f.Attrs == nil {
			f.Attrs = map[string]string{}
		}
		f.Attrs[key] = value
	}
	return f
}

// Compare orders facts by place, then by content.
func Compare(a, b Fact) int {
	return cmp.Or(
		cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Name, b.Name), cmp.Compare(a.Digest, b.Digest),
	)
}

// A Capability is something that a command does, or that a text tells a model to do.
type Capability struct {
	Name string `json:"name"`
	// Target is what it acts on: a host, a file, a credential store, a package.
	Target string            `json:"target"`
	Traits []string          `json:"traits,omitempty"`
	Attrs  map[string]string `json:"attrs,omitempty"`
	// Chain holds the "path:line" steps from the fact to the act. It is empty
	// where the fact's own line does it.
	Chain []string `json:"chain,omitempty"`
	// Evidence is the source of the act.
	Evidence string `json:"evidence,omitempty"`
}

// Has reports whether the capability has the trait.
func (c *Capability) Has(trait string) bool { return slices.Contains(c.Traits, trait) }

// A File is one that the scanner read.
type File struct {
	Path    string
	SHA256  string
	Outside bool
	// Personal is set where the file, or all that reaches it, is not the project's.
	Personal bool
}
