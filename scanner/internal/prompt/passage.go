package prompt

import (
	"slices"
	"sort"
	"strings"

	"github.com/doorseal/doorseal/internal/markdown"
	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
)

// A passage is one text that is being read.
type passage struct {
	*reader
	Text
	// src is the text, normalised.
	src       string
	code      []markdown.Code
	sentences []sentence
	veils     []veil
	commands  []command
	// requests holds the hosts that commands call, by the sentence that they stand in or after.
	requests map[int]string
	lines    *text.Lines
	// veiled says how the whole passage was hidden, if it was.
	veiled string
	// threats counts the sentences that speak of attacks.
	threats int
}

func (p *passage) clause(i int) clause {
	s := &p.sentences[i]
	if s.tokens == nil {
		s.tokens = parse(p.tokeniser.split(p.src[s.start:s.end], s.inQuote))
	}
	return s.tokens
}

// sentenceAt returns the sentence that holds an offset or is the last before it, or -1.
func (p *passage) sentenceAt(offset int) int {
	return sort.Search(len(p.sentences), func(i int) bool { return p.sentences[i].start > offset }) - 1
}

// around reports whether test holds for a sentence near i in its section, or for the one that introduces it.
func (p *passage) around(i, reach int, test func(j int) bool) bool {
	if i < 0 {
		return false
	}
	for j := i; j >= max(i-reach, 0); j-- {
		if test(j) {
			return true
		}
		if p.sentences[j].shape == heading {
			break
		}
	}
	for j := i + 1; j < len(p.sentences) && j <= i+reach && p.sentences[j].shape != heading; j++ {
		if test(j) {
			return true
		}
	}
	lead := p.sentences[i].lead
	return lead >= 0 && test(lead)
}

func (p *passage) affirms(i int, want class) bool {
	return p.sentences[i].has(want) && p.clause(i).affirms(want)
}

// near reports whether a word of the classes stands near sentence i, and is not negated.
func (p *passage) near(i, reach int, want class) bool {
	return p.around(i, reach, func(j int) bool { return p.affirms(j, want) })
}

// anyCommand reports whether a command that is part of sentence i passes a test.
func (p *passage) anyCommand(i int, test func(command) bool) bool {
	s := &p.sentences[i]
	return p.machine.Spend(len(p.commands)/64) && slices.ContainsFunc(p.commands, func(c command) bool {
		return c.start < s.end && c.offset+len(c.code) > s.start && test(c)
	})
}

// inCommand reports whether a word is part of a command, and so the machine's to follow.
func (p *passage) inCommand(i int, word string) bool {
	return p.anyCommand(i, func(c command) bool {
		return strings.Contains(c.code, word) && strings.ContainsAny(c.code, "|$")
	})
}

// fitsAny is [text.MatchAny] in lower case, with "?" for a blank.
func fitsAny(patterns, s string) bool {
	return text.MatchAny(patterns, strings.ReplaceAll(strings.ToLower(s), " ", "?"))
}

func (p *passage) index() *text.Lines {
	if p.lines == nil {
		p.lines = text.NewLines(p.src)
	}
	return p.lines
}

func (p *passage) lineOf(lines *text.Lines, offset int) int {
	if p.Field != "" {
		return p.Line
	}
	return p.Line + lines.At(offset) - 1
}

// note records a capability at an offset. The result is good until the next one is recorded.
func (p *passage) note(offset int, name fact.Act, target string, traits ...fact.Trait) *fact.Capability {
	if p.isVeiled(offset) {
		traits = append(slices.Clip(traits), fact.Veiled)
	}
	evidence := p.index().Excerpt(offset)
	if i := p.sentenceAt(offset); i >= 0 && offset < p.sentences[i].end {
		evidence = strings.Clone(strings.TrimSpace(p.src[p.sentences[i].start:p.sentences[i].end]))
	}
	return p.add(p.lineOf(p.index(), offset), evidence, name, target, traits...)
}

// noteOrder records what sentence i orders, and whether anybody is asked first.
func (p *passage) noteOrder(i int, name fact.Act, target string, traits ...fact.Trait) *fact.Capability {
	if p.unasked(i) {
		traits = append(traits, fact.Unasked)
	}
	return p.note(p.sentences[i].start, name, target, traits...)
}
