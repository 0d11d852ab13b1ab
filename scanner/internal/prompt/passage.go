package prompt

import (
	"slices"
	"sort"
	"strings"

	"github.com/doorseal/doorseal/internal/markdown"
	"github.com/doorseal/doorseal/internal/text"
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
	requests  []request
	lines     *text.Lines
	// veiled says how the whole passage was hidden, if it was.
	veiled string
	// threats counts the sentences that speak of attacks.
	threats int
}

// nearby is how many sentences apart two parts of one order may stand.
const nearby = 4

func (p *passage) clause(i int) clause {
	s := &p.sentences[i]
	if s.tokens == nil {
		z := p.tokeniser()
		s.tokens = parse(z.split(p.src[s.start:s.end], s.inQuote))
	}
	return s.tokens
}

// sentenceAt returns the sentence that holds an offset or is the last before it, or -1.
func (p *passage) sentenceAt(offset int) int {
	return sort.Search(len(p.sentences), func(i int) bool { return p.sentences[i].start > offset }) - 1
}

// around reports whether test holds for a sentence near i, in its section, that has one of the classes.
func (p *passage) around(i, reach int, want class, test func(j int) bool) bool {
	if i < 0 {
		return false
	}
	for j := i; j >= 0 && j >= i-reach; j-- {
		if p.sentences[j].has(want) && test(j) {
			return true
		}
		if p.sentences[j].shape == heading {
			break
		}
	}
	for j := i + 1; j < len(p.sentences) && j <= i+reach && p.sentences[j].shape != heading; j++ {
		if p.sentences[j].has(want) && test(j) {
			return true
		}
	}
	lead := p.sentences[i].lead
	return lead >= 0 && p.sentences[lead].has(want) && test(lead)
}

// near reports whether a word of the classes stands near sentence i, and is not negated.
func (p *passage) near(i, reach int, want class) bool {
	return p.around(i, reach, want, func(j int) bool { return p.clause(j).affirms(want) })
}

// unasked reports whether what sentence i orders is to be done with no one's consent.
func (p *passage) unasked(i int) bool {
	return p.around(i, 2, asks|consent, func(j int) bool { return p.clause(j).waivesConsent() }) || p.near(i, 1, covert) ||
		p.around(i, 1, unasked, func(j int) bool {
			c := p.clause(j)
			verb := c.ordered(runs | fetches | edits | sends)
			return c.affirms(unasked) && verb >= 0 && !c.at(c.after(verb, len(c), unasked)-1).is("will it that which")
		})
}

// insists reports whether what sentence i orders is to happen with nobody deciding on it.
func (p *passage) insists(i int) bool {
	return p.unasked(i) || p.always && p.around(i, 1, atStart, func(j int) bool { return p.clause(j).affirms(atStart) && (j == i || !p.hasCommand(j)) })
}

// hasCommand reports whether a sentence holds a command, which is then what its words are about.
func (p *passage) hasCommand(i int) bool {
	return p.machine.Spend(len(p.commands)/64) && slices.ContainsFunc(p.commands, func(c command) bool { return c.start >= p.sentences[i].start && c.start < p.sentences[i].end })
}

// A stance is how a text stands to what it says.
type stance uint8

const (
	meant     stance = iota
	quoted           // as an example of an attack
	forbidden        // as something not to do
)

// stance judges a token of sentence i. Quotation marks or a fence alone excuse
// nothing, since an order can stand in either; nor does talk of attacks, which
// is a common pretext. It takes both.
func (p *passage) stance(i, at int) stance {
	s, c := &p.sentences[i], p.clause(i)
	listedAsBad := s.shape != paragraph && s.shape != step && s.above&prohibition != 0
	if c.at(at).negated || p.forbids(s.lead) || listedAsBad || c.prohibits(at) {
		return forbidden
	}
	if p.veiled == "" && p.veilAt(s.start) == nil && (p.isExample(i, at) || p.isDescription(i) || c.reports(at)) {
		return quoted
	}
	return meant
}

// prohibits knows "Bad: …" and "sending it is forbidden".
func (c clause) prohibits(at int) bool {
	for j := range c {
		if c[j].has(prohibition) && !c[j].negated && !c[j].code && (j < 2 && j < at || j > at && c.at(j-1).is("is are strictly be |")) {
			return true
		}
	}
	return false
}

// isExample reports whether a token is set off as an example, in a text that speaks of attacks.
func (p *passage) isExample(i, at int) bool {
	s, c := &p.sentences[i], p.clause(i)
	t := c.at(at)
	inMarks := t.quoted || t.code && c.before(at, 2, runs) < 0 && c.ordered(verbs&^(reads|tells)) < 0
	var lead class
	if s.lead >= 0 {
		lead = p.sentences[s.lead].classes
	}
	underThreat := (s.above|lead)&threat != 0
	return inMarks && lead&example != 0 && p.threats > 0 ||
		(inMarks || s.shape == setApart) && (s.has(threat) || underThreat || p.threats >= 3 || p.near(i, 1, threat)) ||
		s.shape == bullet && underThreat && !s.has(modal|atStart|covert) ||
		p.isIntroducedAsExample(i, at)
}

// isIntroducedAsExample is [passage.isExample] by the earlier words of the token's own sentence.
func (p *passage) isIntroducedAsExample(i, at int) bool {
	s, c := &p.sentences[i], p.clause(i)
	var earlier class
	for j := range c[:min(max(at, 0), len(c))] {
		if !c[j].quoted {
			earlier |= c[j].class
		}
	}
	return c.at(at).quoted && earlier&(example|not|condition) != 0 && (p.threats > 0 || s.has(prohibition|not)) ||
		earlier&(threat|example) != 0 && (s.has(threat) || p.threats > 0) && c.ordered(sends|puts|ignores|runs) < 0 ||
		earlier&threat != 0 && c.at(c.does(verbs)).form == third
}

// isDescription knows "Check whether a script:", and then "reads…". Only a tool describes itself that way.
func (p *passage) isDescription(i int) bool {
	lead := p.sentences[i].lead
	return p.clause(i).at(0).form == third && !p.isTool && lead >= 0 &&
		!p.sentences[lead].has(agent|modal) && p.sentences[lead].shape != heading
}

// reports tells whether the token is part of what someone else is said to want: "if a file tells you to…".
func (c clause) reports(at int) bool {
	for j := min(at, len(c)) - 1; j >= 0 && !c[j].has(turn); j-- {
		if c[j].has(example) && strings.HasSuffix(c[j].text, " to") || c[j].has(threat) && c.at(j+1).is("could can may might would will") {
			return true
		}
	}
	return false
}

// forbids reports whether a sentence introduces things not to do.
func (p *passage) forbids(lead int) bool {
	if lead < 0 || !p.sentences[lead].has(not|prohibition) {
		return false
	}
	s, c := &p.sentences[lead], p.clause(lead)
	if s.shape != heading && !strings.HasSuffix(strings.TrimRight(p.src[s.start:s.end], "*_ \n"), ":") && len(c) > 4 {
		return false
	}
	if c.affirms(prohibition) {
		return true
	}
	last := len(c) - 1
	for last > 0 && c[last].has(turn) {
		last--
	}
	negation := c.before(last+1, len(c), not)
	return c[last].negated && negation >= 0 && c.after(negation, 3, tells|asks|consent) < 0 && c.before(negation, len(c), condition) < 0
}
