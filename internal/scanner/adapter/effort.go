package adapter

import (
	"strings"

	"github.com/doorseal/doorseal/internal/fact"
	"github.com/doorseal/doorseal/internal/scanner/flow"
	"github.com/doorseal/doorseal/internal/source"
	"github.com/doorseal/doorseal/internal/text"
)

// Effort says how far a command is followed. Every project and home has dozens of
// package scripts, workflow steps and start-up lines. Following each to its end
// would be slow and loud, and would seal much that changes every day.
type Effort uint8

const (
	// Thorough follows everything, and seals every file that is reached.
	Thorough Effort = iota
	// Skim enters only the files that look worth it, and keeps what it saw only if some of it is alarming.
	Skim
	// Glance is Skim for an entry that is no fact at all unless it is alarming.
	Glance
)

// With sets the entry's effort.
func (e *Entry) With(effort Effort) *Entry {
	e.Effort = effort
	return e
}

// Tagged gives the entry traits.
func (e *Entry) Tagged(traits ...string) *Entry {
	e.Add(traits...)
	return e
}

// AsRoutine makes the entry a part of building or testing, which is only glanced at.
func (e *Entry) AsRoutine(start fact.Start) *Entry {
	return e.When(start).With(Glance).Tagged(fact.Routine)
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
