package adapter

import (
	"strings"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

// Depth says how far a command is followed. Every project and home has dozens of
// package scripts, workflow steps and start-up lines. Following each to its end
// would be slow and loud, and would seal much that changes every day.
type Depth uint8

const (
	// Full follows everything, and seals every file that is reached.
	Full Depth = iota
	// Shallow enters only the files that look worth it. What it sees is tentative.
	Shallow
	// Incidental is Shallow for an entry that is no config in its own right, and so is tentative itself.
	Incidental
)

// With sets the entry's depth.
func (e *Entry) With(depth Depth) *Entry {
	e.Depth = depth
	return e
}

// Tagged gives the entry traits.
func (e *Entry) Tagged(traits ...fact.Trait) *Entry {
	e.Add(traits...)
	return e
}

// AsRoutine makes the entry a part of building or testing, which is [Incidental].
func (e *Entry) AsRoutine(start fact.Start) *Entry {
	return e.When(start).With(Incidental).Tagged(fact.Routine)
}

// Line records a shell command that stands at a byte offset and starts by itself.
func (f *File) Line(offset int, trigger, line string) *Entry {
	return f.Add(fact.Command, offset, trigger, line, line).Starts(trigger, &Run{Language: flow.Shell, Code: line})
}

// MayStartCode reports whether a shell line could do more than start installed programs, such as fetch a package.
func MayStartCode(line string) bool {
	if strings.ContainsAny(line, "$`|<\\") || strings.Contains(line, "://") || len(line) > 200 {
		return true
	}
	first := true
	for word := range strings.FieldsSeq(strings.NewReplacer(";", " ; ", "&", " ; ", "\n", " ; ", "(", " ; ", `"`, "", "'", "").Replace(line)) {
		if flow.Interpreter(word) != "" || word[0] == '~' || first && strings.Contains(word, "/") || text.MatchAny("curl wget nc source . NODE_OPTIONS=*", word) ||
			text.MatchAny("npx bunx pnpx dlx uvx pipx *@*.*.* *==*.*", word) {
			return true
		}
		first = word == ";" || first && strings.Contains(word, "=")
	}
	return false
}

// InDependency is an [Adapter.Ignores] for the files of installed packages.
func InDependency(_ *source.Tree, name string) bool {
	return text.MatchAny("*/site-packages/* */dist-packages/* */vendor/bundle/* */pkg/mod/* */bower_components/*", "/"+name)
}
