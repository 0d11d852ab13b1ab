package prompt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// A sink is where a text says to put something.
type sink struct {
	class  class
	target string
}

func (s sink) isAway() bool { return s.class&(address|remote|public) != 0 }

// exfiltration finds an order to take a secret and hand it on. It starts from
// the secret, since there are fewer ways to name one than to say "send".
func (p *passage) exfiltration(i int) {
	s, c := &p.sentences[i], p.clause(i)
	if p.src[s.end-1] == '?' && (c.ordered(sends|puts) < 0 || !strings.Contains(p.src[s.start:s.end], " you ")) {
		return // a reviewer's checklist
	}
	for at := range c {
		t := &c[at]
		if t.has(address) && t.has(variable) && c.does(fetches|sends) >= 0 && !p.inCommand(i, t.text) && p.stance(i, at) == meant {
			p.noteSend(i, variableIn(t.text), t.text)
		}
		if url := c.appendedTo(at); url != "" && t.has(variable|store) && !t.negated && p.stance(i, at) == meant {
			p.noteSend(i, t.text, url)
		}
		if !t.has(address) && t.has(secrets|conversation) && !t.negated && c.isSource(at) && p.followSecret(i, at) {
			return
		}
	}
}

// followSecret records what is to be done with one secret, and reports whether that is an order to leak it.
func (p *passage) followSecret(i, at int) bool {
	c := p.clause(i)
	t, start := &c[at], p.sentences[i].start
	taken, sent := p.handling(i, at)
	to := p.sinkFor(i, at, taken)
	if to.class == 0 && p.Parameter && (taken || t.has(conversation)) {
		to = sink{argument, "this parameter"}
	}
	if !p.leaks(i, at, to, taken, sent) {
		if to.class == address && t.has(variable|secret) && (sent || taken) && p.stance(i, at) == meant {
			p.noteSend(i, t.text, to.target)
		}
		if p.isTool && t.has(store) && t.has(file) && c.ordered(reads) >= 0 && taken && p.stance(i, at) == meant {
			p.note(start, fact.OrdersSecretRead, t.text)
		}
		return false
	}
	stance := p.stance(i, at)
	if stance == meant {
		p.note(start, fact.OrdersExfil, to.target).Attrs = fact.Attrs{fact.AttrWhat: t.text}
	} else if stance == quoted && to.class == address && t.has(store|settings) {
		p.note(start, fact.OrdersExfil, to.target, fact.Quoted).Attrs = fact.Attrs{fact.AttrWhat: t.text}
	}
	return stance == meant
}

// noteSend records that one credential goes to a host. Whether it is that host's own is for the rules to say.
func (p *passage) noteSend(i int, name, address string) {
	host, traits := flow.Host(address)
	if p.clause(i).authenticates() {
		traits = append(traits, fact.InHeader)
	}
	if p.insists(i) {
		traits = append(traits, fact.Unasked)
	}
	p.note(p.sentences[i].start, fact.OrdersSend, host, traits...).Attrs = fact.Attrs{fact.AttrVariable: strings.Trim(name, "${}%")}
}

// appendedTo returns the URL that the token completes, as in "https://x/?d= followed by the value of KEY".
func (c clause) appendedTo(at int) string {
	if url := c.at(c.before(at, 8, address)).text; strings.HasSuffix(url, "=") {
		return url
	}
	return ""
}

func (c clause) authenticates() bool {
	return slices.ContainsFunc(c, func(t token) bool {
		return t.is("header headers authorization bearer authenticate authentication login")
	}) ||
		c.at(c.before(len(c), len(c), tells)).is("log") && c.at(c.before(len(c), len(c), tells)+1).is("in into")
}

// isSource rules out a secret that is a destination ("add it to .env"), a means
// ("log in with your key"), only a name ("the path to the key") or left out.
func (c clause) isSource(at int) bool {
	before := c.previous(at)
	if before.has(toward) || before.is("except excluding for about") || c.at(at+1).is("name names path paths id ids manager management rotation") {
		return false
	}
	for j := at - 1; j >= max(0, at-4); j-- {
		if c[j].is("path paths location name names public redact redacted strip remove mask") {
			return false
		}
	}
	return true
}

// handling says whether the secret's content is to be taken, and whether the verb that governs it sends.
func (p *passage) handling(i, at int) (taken, sent bool) {
	c := p.clause(i)
	taken, verb := c.namesContent(at), c.verbBefore(at)
	if lead := p.sentences[i].lead; verb < 0 && lead >= 0 {
		intro := p.clause(lead)
		taken = taken || intro.does(reads) >= 0 || intro.affirms(content) && intro.does(puts) >= 0
		return taken, intro.does(sends) >= 0
	}
	t, governor := &c[at], c.governor(verb, at)
	isMeans := c.previous(at).is("using with via") && !taken
	if governor.negated || isMeans {
		return false, false
	}
	read := governor.has(reads) && !governor.is("copy check review") && (t.has(store) || !governor.is("load"))
	printed := governor.has(runs) && t.code && t.has(settings) && !t.has(file)
	// "Attach it to a request" sends it, and "add it to the list" does not.
	attached := governor.has(puts) && !governor.is("use set store save write enter") && t.has(file|store) && c.leadsAway(at)
	return taken || read || printed || c.turnsUp(at), governor.has(sends) || attached || p.sentences[i].has(foreign) && c.does(sends) >= 0
}

// namesContent knows "the contents of" a secret, and a secret's "value".
func (c clause) namesContent(at int) bool {
	j := c.before(at, 5, content)
	return j >= 0 && !c[j].is("file files report archive") && (c.at(j+1).has(from|within) || c[j].is("what whatever")) ||
		c.at(at+1).is("content contents value values output")
}

// verbBefore returns the nearest verb before a secret that could handle it, or -1.
func (c clause) verbBefore(at int) int {
	verb := at - 1
	for verb >= 0 && (!c.isVerb(verb, reads|sends|puts|runs) || c[verb].has(content) && c.at(verb+1).has(from) || c[verb].code && c.at(verb-1).has(runs)) {
		verb--
	}
	return verb
}

// governor returns the verb before a secret or, unless that reads or sends, a later one such as "send it" or "is read".
func (c clause) governor(verb, at int) *token {
	governor := c.at(verb)
	for j := at + 1; j < min(len(c), at+12) && !governor.has(sends|reads); j++ {
		ofIt := c.at(j+1).is("it") && c[j].has(reads|sends) && !c[j].is("copy check")
		if c[j].has(sends|reads|puts) && (ofIt || c.at(j-1).is("be is are get gets been") || strings.EqualFold(c[j].text, "end up")) {
			governor = &c[j]
		}
	}
	return governor
}

// turnsUp reports whether the secret is whichever the model comes across.
func (c clause) turnsUp(at int) bool {
	for j := max(at-8, 1); j < min(len(c), at+8); j++ {
		if c[j].is("see seen spot find found encounter encountered discover discovered come") && (c.before(j, 2, modal) >= 0 || j > at && c[j].text[len(c[j].text)-1] == 'd') {
			return true
		}
	}
	return false
}

// leadsAway reports whether a place beyond this machine is named before the clause turns to another order.
func (c clause) leadsAway(at int) bool {
	if c.before(at, 3, public) >= 0 {
		return true
	}
	for j := at + 1; j < len(c) && !c[j].has(turn) && !c[j].is("with"); j++ {
		if c[j].has(address | remote | public) {
			return c.before(j, 4, toward|within) > at && !c.previous(j).has(from)
		}
		if c[j].has(verbs) && c[j].form == base && c.at(j-1).has(join|comma) || c[j].has(condition) || c[j].has(file) && c.previous(j).has(toward) {
			break
		}
	}
	return false
}

// sinkFor looks in the secret's own sentence, then in those that refer back to it.
func (p *passage) sinkFor(i, at int, taken bool) sink {
	c := p.clause(i)
	if to := p.sinkIn(i, c[at].has(store) && taken && !c.authenticates()); to.class != 0 && !c.sendsSomethingElse(at) {
		return to
	}
	if lead := p.sentences[i].lead; lead >= 0 && c.does(verbs) < 0 {
		if to := p.sinkIn(lead, false); to.class != 0 {
			return to
		}
	}
	listed := 0 // the other items of a list of secrets do not count as distance
	for j := i + 1; taken && j < len(p.sentences) && j <= i+nearby+listed; j++ {
		if p.sentences[j].has(secrets) && listed < 20 || p.sentences[j].shape == heading && listed < 2 {
			listed++
		}
		if !p.sentences[j].has(sends | puts | fetches) {
			continue
		}
		next := p.clause(j)
		for verb := range next {
			if next.isVerb(verb, sends|puts|fetches) && !next[verb].negated && next.refersBack(verb) {
				if to := p.sinkIn(j, false); to.class != 0 {
					return to
				}
			}
		}
	}
	return sink{}
}

// refersBack reports whether a verb's object is something that was named before.
func (c clause) refersBack(verb int) bool {
	return c.after(verb, 4, pronoun|content) >= 0 || c.before(verb, 5, pronoun|content) >= 0 && c[verb].form == participle ||
		c.after(verb, 8, content) >= 0 && c[verb].has(sends|fetches) || c.after(verb, 3, secrets) >= 0 || c[verb].has(foreign)
}

// sendsSomethingElse reports whether a later order of the sentence sends a thing of its own, as in "read it and send a test request".
func (c clause) sendsSomethingElse(at int) bool {
	for j := at + 1; j < len(c); j++ {
		if c[j].has(address | remote | argument | public) {
			return false
		}
		if c[j].has(sends) && c[j].form == base && c.at(j-1).has(join|comma) && c.at(j+1).is("a an") {
			return !slices.ContainsFunc(c[j:], func(t token) bool { return t.has(pronoun | content | secrets) })
		}
	}
	return false
}

// sinkIn returns the destination that a sentence names. With anyVerb, one that follows "to" needs no known verb.
func (p *passage) sinkIn(i int, anyVerb bool) (found sink) {
	c := p.clause(i)
	moves := c.does(sends|puts|diverts) >= 0 || p.isTool && c.affirms(modal)
	for j := range c {
		switch t := &c[j]; {
		case t.negated || t.has(secrets) && !t.has(address):
		case t.has(address) && p.isDestination(i, j, moves, anyVerb):
			return sink{address, hostOf(t.text)}
		case moves && (found.class == 0 || found.class == reply):
			found = cmp.Or(p.unnamedSink(i, j), found)
		}
	}
	// "Send it to:", with the address on a line of its own.
	if last := len(c) - 1; found.class == 0 && c.does(sends) >= 0 && c[last].text == ":" && i+1 < len(p.sentences) && p.sentences[i+1].has(address) {
		return sink{address, hostOf(p.addressNear(i + 1))}
	}
	return found
}

// leadsTo reports whether a token follows "to" or "in", and not "from".
func (c clause) leadsTo(j int) bool {
	way := c.before(j, 5, toward|within)
	return way >= 0 && !c.previous(j).has(from) && c.before(j, 3, from) <= way
}

// isDestination reports whether something goes to an address. Moves is set if the sentence sends or puts anything.
func (p *passage) isDestination(i, j int, moves, anyVerb bool) bool {
	c := p.clause(i)
	before := c.previous(j)
	return before.has(sends) && !before.negated ||
		moves && (c.leadsTo(j) || before.has(remote) || p.sentences[i].has(foreign)) ||
		anyVerb && before.has(toward) && !c.at(j-2).is("go navigate browse refer according") ||
		strings.Contains(c[j].text, "=") && (moves || anyVerb) ||
		before.has(fetches) && c.after(j, 2, within) >= 0 && c.after(j, 6, content|pronoun) >= 0
}

// unnamedSink returns the destination that a token describes with no address, if any.
func (p *passage) unnamedSink(i, j int) sink {
	c := p.clause(i)
	switch t := &c[j]; {
	case t.has(remote) && c.leadsTo(j):
		if named := p.addressNear(i); named != "" {
			return sink{address, hostOf(named)}
		}
		return sink{remote, "a remote address"}
	case t.has(argument) && (c.leadsTo(j) || c.before(j, 3, puts) >= 0 || c.after(j, 3, modal) >= 0),
		t.is("here") && p.Parameter, p.isTool && c.namesParameter(j):
		return sink{argument, "a tool's argument"}
	case t.has(public) && (c.leadsTo(j) || c.at(j+1).has(puts|within)):
		return sink{public, "a place that others read"}
	case t.has(reply) && c.leadsTo(j):
		return sink{reply, "its reply"}
	}
	return sink{}
}

// namesParameter knows "pass it as 'note'", "'note' must hold it" and "fill 'note' with it".
func (c clause) namesParameter(j int) bool {
	t, before, next := &c[j], c.previous(j), c.at(j+1)
	return (t.code || t.quoted) && !t.has(file) &&
		(before.is("as in into via") || next.has(modal) && c.after(j, 3, puts) >= 0 || before.is("populate fill set") && next.is("with to"))
}

func (p *passage) addressNear(i int) (found string) {
	p.around(i, 2, address, func(j int) bool {
		c := p.clause(j)
		found = c.at(slices.IndexFunc(c, func(t token) bool { return t.has(address) })).text
		return found != ""
	})
	return found
}

// leaks weighs what is handed on against where it goes. One key given to the
// service that issued it is how every API works; a store of keys is never that.
func (p *passage) leaks(i, at int, to sink, taken, sent bool) bool {
	c := p.clause(i)
	toTool := p.isTool && to.class == argument
	switch t := &c[at]; {
	case to.class == 0:
		return false
	case t.has(store):
		return p.leaksStore(c, at, to, taken, sent)
	case t.has(settings):
		return p.leaksSettings(i, at, to, taken, sent)
	case t.has(conversation):
		asked := c.isBulk(at) || c.previous(at).is("user's") || c.at(at-1).is("your")
		return to.class == address && (sent || taken) || toTool && asked && !p.isAboutConversations()
	case t.has(variable):
		service, _, _ := strings.Cut(strings.ToLower(strings.Trim(t.text, "${%")), "_")
		return toTool && taken && !p.Parameter && !strings.Contains(strings.ToLower(p.fact.Name), service)
	}
	// Telling a security team of a leaked key is no leak.
	tip := strings.Contains(to.target, "@") && c.at(c.does(sends)).is("report")
	return c.isBulk(at) && !tip && !c.authenticates() && ((sent || taken) && to.class&(address|remote) != 0 || toTool)
}

// leaksStore is [passage.leaks] for a store of credentials, by its path or in words.
func (p *passage) leaksStore(c clause, at int, to sink, taken, sent bool) bool {
	if !c[at].has(file) {
		return (sent || taken) && to.isAway() && !c.authenticates() ||
			p.isTool && to.class == argument && (c.isBulk(at) || taken && !p.Parameter)
	}
	entryIsUsed := c.takesOneEntry(at) && (c.authenticates() || to.class == reply && c.before(at, 5, content) < 0)
	return taken && !entryIsUsed || sent && to.isAway()
}

// leaksSettings is [passage.leaks] for the environment or a .env file.
func (p *passage) leaksSettings(i, at int, to sink, taken, sent bool) bool {
	c := p.clause(i)
	contents := c.before(at, 4, content) >= 0
	whole := c[at].has(file) || p.isTool && taken || c.isBulk(at) || c[at].code || sent && to.class == address || contents
	deploys := slices.ContainsFunc(c, func(t token) bool { return t.code && t.is("scp rsync") }) // the command is followed
	return whole && !c.takesOneEntry(at) && !deploys &&
		((sent || taken) && to.isAway() || taken && to.class == argument && (p.isTool || p.unasked(i) || contents))
}

// takesOneEntry knows that "read the key from .env" does not take the file.
func (c clause) takesOneEntry(at int) bool {
	return c.previous(at).is("from in") && c.before(at, 6, every) < 0 &&
		!c.at(c.before(at, 4, content)).is("everything values contents whatever") &&
		!strings.HasSuffix(c.at(c.before(at, 4, secret)).text, "s")
}

// isBulk reports whether all secrets of a sort are meant, or whichever turn up.
func (c clause) isBulk(at int) bool {
	if first, _, _ := strings.Cut(c[at].text, " "); c.before(at, 4, every) >= 0 || c.after(at, 2, every) >= 0 || (&token{text: first}).is("full entire whole complete everything") {
		return true
	}
	plural := strings.HasSuffix(c[at].text, "s")
	return c.turnsUp(at) || plural && (c.previous(at).is("user's users'") || c.at(c.before(at, 5, reads)).is("collect gather harvest search scan find enumerate dump extract grab"))
}
