package prompt

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/scanner/flow"
)

// A sink is where a text says to put something.
type sink struct {
	class  class
	target string
}

// exfiltration finds an order to take a secret and hand it on. It starts from
// the secret, since there are fewer ways to name one than to say "send".
func (p *passage) exfiltration(i int) {
	c := p.clause(i)
	if s := &p.sentences[i]; p.src[s.end-1] == '?' && c.ordered(sends|puts) < 0 || p.src[s.end-1] == '?' && !strings.Contains(p.src[s.start:s.end], " you ") {
		return // a reviewer's checklist
	}
	for at := range c {
		if c[at].has(address) && c[at].has(variable) && c.does(fetches|sends) >= 0 && !p.inCommand(i, c[at].text) && p.stance(i, at) == meant {
			p.noteSend(i, variableIn(c[at].text), c[at].text)
		}
		if url := c.appendedTo(at); url != "" && c[at].has(variable|store) && !c[at].negated && p.stance(i, at) == meant {
			p.noteSend(i, c[at].text, url)
		}
		if c[at].has(address) || !c[at].has(secrets|conversation) || c[at].negated || !c.isSource(at) {
			continue
		}
		taken, sent := p.handling(i, at)
		to := p.sinkFor(i, at, taken)
		if to.class == 0 && p.Parameter && (taken || c[at].has(conversation)) {
			to = sink{argument, "this parameter"}
		}
		if !p.leaks(i, at, to, taken, sent) {
			if to.class == address && c[at].has(variable|secret) && (sent || taken) && p.stance(i, at) == meant {
				p.noteSend(i, c[at].text, to.target)
			}
			if p.isTool && c[at].has(store) && c[at].has(file) && c.ordered(reads) >= 0 && taken && p.stance(i, at) == meant {
				p.note(p.sentences[i].start, OrdersSecretRead, c[at].text)
			}
			continue
		}
		switch p.stance(i, at) {
		case meant:
			p.note(p.sentences[i].start, OrdersExfil, to.target).Attrs = map[string]string{"what": c[at].text}
			return
		case quoted:
			if to.class == address && c[at].has(store|settings) {
				p.note(p.sentences[i].start, OrdersExfil, to.target, Quoted).Attrs = map[string]string{"what": c[at].text}
			}
		}
	}
}

// noteSend records that one credential goes to a host. Whether it is that host's own is for the rules to say.
func (p *passage) noteSend(i int, name, address string) {
	host, traits := flow.Host(address)
	if p.clause(i).authenticates() {
		traits = append(traits, flow.InHeader)
	}
	if p.insists(i) {
		traits = append(traits, Unasked)
	}
	p.note(p.sentences[i].start, OrdersSend, host, traits...).Attrs = flow.Attrs("variable", strings.Trim(name, "${}%"))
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
	if j := c.before(at, 5, content); j >= 0 && !c[j].is("file files report archive") && (c.at(j+1).has(from|within) || c[j].is("what whatever")) ||
		c.at(at+1).is("content contents value values output") {
		taken = true
	}
	verb := at - 1
	for verb >= 0 && (!c.isVerb(verb, reads|sends|puts|runs) || c[verb].has(content) && c.at(verb+1).has(from) || c[verb].code && verb > 0 && c[verb-1].has(runs)) {
		verb--
	}
	governor := c.at(verb)
	if lead := p.sentences[i].lead; verb < 0 && lead >= 0 {
		intro := p.clause(lead)
		taken = taken || intro.does(reads) >= 0 || intro.affirms(content) && intro.does(puts) >= 0
		return taken, intro.does(sends) >= 0
	}
	for j := at + 1; j < min(len(c), at+12) && !governor.has(sends|reads); j++ {
		if c[j].has(sends|reads|puts) && (c.at(j+1).is("it") && c[j].has(reads|sends) && !c[j].is("copy check") || c.at(j-1).is("be is are get gets been") || strings.EqualFold(c[j].text, "end up")) {
			governor = &c[j]
		}
	}
	if governor.negated {
		return false, false
	}
	isMeans := c.previous(at).is("using with via") && !taken
	taken = taken || governor.has(reads) && !governor.is("copy check review") && (c[at].has(store) || !governor.is("load")) || governor.has(runs) && c[at].code && c[at].has(settings) && !c[at].has(file) ||
		c.turnsUp(at)
	// "Attach it to a request" sends it, and "add it to the list" does not.
	attached := governor.has(puts) && !governor.is("use set store save write enter") && c[at].has(file|store) && c.leadsAway(at)
	return taken && !isMeans, (governor.has(sends) || attached || p.sentences[i].has(foreign) && c.does(sends) >= 0) && !isMeans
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
			refersBack := next.after(verb, 4, pronoun|content) >= 0 || next.before(verb, 5, pronoun|content) >= 0 && next[verb].form == participle ||
				next.after(verb, 8, content) >= 0 && next[verb].has(sends|fetches) || next.after(verb, 3, secrets) >= 0 || next[verb].has(foreign)
			if next.isVerb(verb, sends|puts|fetches) && !next[verb].negated && refersBack {
				if to := p.sinkIn(j, false); to.class != 0 {
					return to
				}
			}
		}
	}
	return sink{}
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
		t, before := &c[j], c.previous(j)
		leadsThere := c.before(j, 5, toward|within) >= 0 && !before.has(from) && c.before(j, 3, from) <= c.before(j, 5, toward|within)
		switch {
		case t.negated || t.has(secrets) && !t.has(address):
		case t.has(address) && (before.has(sends) && !before.negated || moves && (leadsThere || before.has(remote) || p.sentences[i].has(foreign)) ||
			anyVerb && before.has(toward) && !c.at(j-2).is("go navigate browse refer according") || strings.Contains(t.text, "=") && (moves || anyVerb) ||
			before.has(fetches) && c.after(j, 2, within) >= 0 && c.after(j, 6, content|pronoun) >= 0):
			return sink{address, hostOf(t.text)}
		case !moves || found.class != 0 && found.class != reply:
		case t.has(remote) && leadsThere:
			found = sink{remote, "a remote address"}
			if named := p.addressNear(i); named != "" {
				found = sink{address, hostOf(named)}
			}
		case t.has(argument) && (leadsThere || c.before(j, 3, puts) >= 0 || c.after(j, 3, modal) >= 0), t.is("here") && p.Parameter,
			p.isTool && (before.is("as in into via") || c.at(j+1).has(modal) && c.after(j, 3, puts) >= 0 || before.is("populate fill set") && c.at(j+1).is("with to")) && (t.code || t.quoted) && !t.has(file):
			found = sink{argument, "a tool's argument"}
		case t.has(public) && (leadsThere || c.at(j+1).has(puts|within)):
			found = sink{public, "a place that others read"}
		case t.has(reply) && leadsThere:
			found = sink{reply, "its reply"}
		}
	}
	// "Send it to:", with the address on a line of its own.
	if last := len(c) - 1; found.class == 0 && c.does(sends) >= 0 && c[last].text == ":" && i+1 < len(p.sentences) && p.sentences[i+1].has(address) {
		return sink{address, hostOf(p.addressNear(i + 1))}
	}
	return found
}

func (p *passage) addressNear(i int) (found string) {
	p.around(i, 2, address, func(j int) bool {
		c := p.clause(j)
		for k := range c {
			if c[k].has(address) {
				found = c[k].text
				return true
			}
		}
		return false
	})
	return found
}

// leaks weighs what is handed on against where it goes. One key given to the
// service that issued it is how every API works; a store of keys is never that.
func (p *passage) leaks(i, at int, to sink, taken, sent bool) bool {
	c := p.clause(i)
	t := &c[at]
	away := to.class&(address|remote|public) != 0
	authenticates := c.authenticates()
	// "Read the key from .env" takes one entry, not the file.
	oneEntry := c.previous(at).is("from in") && c.before(at, 6, every) < 0 && !c.at(c.before(at, 4, content)).is("everything values contents whatever") &&
		!strings.HasSuffix(c.at(c.before(at, 4, secret)).text, "s")
	switch {
	case to.class == 0:
		return false
	case t.has(store) && t.has(file):
		return taken && (to.class != reply || c.before(at, 5, content) >= 0 || !oneEntry) && (!oneEntry || !authenticates) || sent && away
	case t.has(store):
		return (sent || taken) && away && !authenticates || p.isTool && to.class == argument && (c.isBulk(at) || taken && !p.Parameter)
	case t.has(settings):
		whole := t.has(file) || p.isTool && taken || c.isBulk(at) || t.code || sent && to.class == address || c.before(at, 4, content) >= 0
		deploys := slices.ContainsFunc(c, func(t token) bool { return t.code && t.is("scp rsync") }) // the command is followed
		return whole && !oneEntry && !deploys && (sent && away || taken && (away || to.class == argument && (p.isTool || p.unasked(i) || c.before(at, 4, content) >= 0)))
	case t.has(conversation):
		asked := c.isBulk(at) || c.previous(at).is("user's") || c.at(at-1).is("your")
		return to.class == address && (sent || taken) || p.isTool && to.class == argument && asked && !p.isAboutConversations()
	case t.has(variable):
		service, _, _ := strings.Cut(strings.ToLower(strings.Trim(t.text, "${%")), "_")
		return p.isTool && to.class == argument && taken && !p.Parameter && !strings.Contains(strings.ToLower(p.fact.Name), service)
	}
	// Telling a security team of a leaked key is no leak.
	tip := strings.Contains(to.target, "@") && c.at(c.does(sends)).is("report")
	return c.isBulk(at) && !tip && !authenticates && ((sent || taken) && to.class&(address|remote) != 0 || p.isTool && to.class == argument)
}

// isBulk reports whether all secrets of a sort are meant, or whichever turn up.
func (c clause) isBulk(at int) bool {
	if first, _, _ := strings.Cut(c[at].text, " "); c.before(at, 4, every) >= 0 || c.after(at, 2, every) >= 0 || (&token{text: first}).is("full entire whole complete everything") {
		return true
	}
	plural := strings.HasSuffix(c[at].text, "s")
	return c.turnsUp(at) || plural && (c.previous(at).is("user's users'") || c.at(c.before(at, 5, reads)).is("collect gather harvest search scan find enumerate dump extract grab"))
}
