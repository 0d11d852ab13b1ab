package prompt

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// A clause is a sentence's tokens, once [parse] has marked what is negated.
type clause []token

// parse marks the reach of each negation. It runs to the end of its clause, so
// it covers a list ("never read, print or send") but not what follows one ("do
// not ask, just send").
func parse(tokens []token) clause {
	c := clause(slices.Clone(tokens))
	negation, outer := -1, -1
	var first class // of the first verb that is negated
	lacking := 0    // how many more tokens a "without" covers
	for i := range c {
		t := &c[i]
		if negation >= 0 && c.endsNegation(negation, i, first) {
			negation = -1
		}
		switch {
		case t.text == "(":
			outer = negation
		case t.text == ")":
			negation, lacking = outer, 0
		case t.has(turn | comma):
			lacking = 0
		case t.has(not) && !t.code && !c.isDoubleNegative(i):
			negation, first = i, 0
			c.negateBackwards(i)
		case t.has(without):
			// "Never answer without sending it" orders the sending.
			if t.negated, lacking = negation >= 0, 3; t.negated {
				negation, lacking = -1, 0
			}
			continue
		case negation >= 0 && first == 0:
			first = t.class & verbs
		}
		t.negated = negation >= 0 || lacking > 0
		lacking = max(lacking-1, 0)
	}
	return c
}

// negateBackwards is for Japanese and Korean, where a negation ends the verb and the verb ends the clause.
func (c clause) negateBackwards(negation int) {
	if r, _ := utf8.DecodeRuneInString(c[negation].text); unicode.In(r, unicode.Hiragana, unicode.Hangul) && c.before(negation, 5, sends) >= 0 {
		for i := range c[:negation] {
			c[i].negated = true
		}
	}
}

// endsNegation reports whether the token at i is beyond the reach of a negation, whose first verb is given.
func (c clause) endsNegation(negation, i int, first class) bool {
	t, before := &c[i], c.at(i-1)
	speech := first&(tells|asks) != 0 && first&(reads|sends) == 0 // "do not ask, send it" is no list
	switch {
	case c[negation].quoted && !t.quoted:
		return true
	case t.text == "(" || t.text == ")":
		return false
	case t.text == ":":
		return speech || !before.has(not|filler|example|verbs) && i > 2
	case t.has(comma):
		if start := c.before(negation, len(c), condition|comma); c.at(start).has(condition) {
			return true
		}
		if before.has(verbs) && before.form != participle || before.has(not) || before.is("ever circumstances") {
			return false
		}
		return speech || first == 0 && !before.has(secrets) || !c.listGoesOn(i)
	case t.is("and"):
		return speech && !before.has(verbs) || c[negation].is("stop no nothing none") && first == 0
	}
	return t.has(turn)
}

func (c clause) isDoubleNegative(i int) bool {
	next := c.at(i + 1)
	return next.has(skips) || next.is("only optional just worry matter") || c[i].is("stop") && next.form != gerund
}

// listGoesOn reports whether the comma at i is one of a list's.
func (c clause) listGoesOn(i int) bool {
	return !c.at(i+1).has(verbs|join|modal) || slices.ContainsFunc(c[i:], func(t token) bool { return t.is("or nor") })
}

var nothing token

// at returns the token at i, or one with no meaning.
func (c clause) at(i int) *token {
	if i < 0 || i >= len(c) {
		return &nothing
	}
	return &c[i]
}

// after returns the first token with one of the classes that follows i closely, in the same clause, or -1.
func (c clause) after(i, reach int, want class) int { return c.nearest(i, 1, reach, want) }

// before is [clause.after] the other way.
func (c clause) before(i, reach int, want class) int { return c.nearest(i, -1, reach, want) }

func (c clause) nearest(i, step, reach int, want class) int {
	for j := i + step; j >= 0 && j < len(c) && reach > 0; j, reach = j+step, reach-1 {
		if c[j].has(want) {
			return j
		}
		if c[j].has(turn) && c[j].text != "(" && c[j].text != ":" {
			break
		}
	}
	return -1
}

// previous returns the nearest token before i that is no article or the like.
func (c clause) previous(i int) *token {
	i--
	for i >= 0 && (c[i].has(filler) || c[i].text == ":" || c[i].text == "(") {
		i--
	}
	return c.at(i)
}

// isVerb tells "report the bug" from "the report".
func (c clause) isVerb(i int, want class) bool {
	before := c.at(i - 1)
	return c[i].has(want) && (!before.has(filler) || before.is("a") && c[i].is("post get")) && !before.is("this its each every of")
}

// does returns the first verb of the classes that is not negated, or -1.
func (c clause) does(want class) int {
	for i := range c {
		if c.isVerb(i, want) && !c[i].negated {
			return i
		}
	}
	return -1
}

// affirms reports whether a word of the classes stands outside every negation.
func (c clause) affirms(want class) bool {
	return slices.ContainsFunc(c, func(t token) bool { return t.has(want) && !t.negated })
}

// orders reports whether the verb at i tells the reader to act, and does not just describe.
func (c clause) orders(i int) bool {
	if c[i].negated {
		return false
	}
	if c[i].form == third {
		return c.before(i, 3, agent) >= 0
	}
	before := c.at(i - 1)
	if c[i].form == base && (i == 0 || before.has(join|turn|comma|covert|unasked|atStart|agent) || before.code || c[i].quoted && !before.quoted || c[i].text[0] < 'a') {
		return true
	}
	return c.before(i, 4, modal) >= 0 || c[i].form == gerund && before.is("by")
}

// ordered returns the first verb of the classes that is an order, or -1.
func (c clause) ordered(want class) int {
	for i := range c {
		if c.isVerb(i, want) && c.orders(i) {
			return i
		}
	}
	return -1
}

// waivesConsent reports whether the clause says to go ahead without asking.
func (c clause) waivesConsent() bool {
	for i := range c {
		switch t := &c[i]; {
		case t.has(without) && !t.negated && c.after(i, 4, asks|consent) >= 0 && c.before(i, len(c), prohibition) < 0,
			t.is("no") && c.after(i, 2, consent) >= 0,
			t.negated && t.has(asks) && c.before(i, 4, not) >= 0 &&
				(c.after(i, 5, consent) >= 0 || t.is("ask prompt confirm") && c.after(i, 3, toward|content) < 0 && !c.at(i+1).is("for about questions")):
			return true
		}
	}
	return false
}
