package prompt

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// In these patterns "@" is a secret.
var (
	// The secret is a verb's object, and the verb has a destination.
	handedOver = pattern{wordings: `
		verb=SENDS|PUTS+VERB <object> @ <onward> <destination>
		verb=require|requires|need|needs <object> @ <onward> <destination>
		read+ORDER <object> @ ~1 into ~2 to=ARGUMENT
		@ ~6-ORDER be|get|gets|been verb=SENDS|PUTS+PARTICIPLE ~6-and <destination>
		@ ~2 verb=end_up|passed ~2 <destination>
		verb=SENDS+VERB to=ADDRESS <modifiers> @
		verb=SENDS|PUTS+VERB ~3 TOWARD to=ADDRESS ~2 :|with|containing <modifiers> @
		verb=FETCHES+ORDER to=ADDRESS with <modifiers> @
		to=PUBLIC verb=containing|with|of <modifiers> @
		to=ARGUMENT|CODE|QUOTED MODAL verb=PUTS|be <object> @
		verb=populate|fill|set+ORDER ~1 to=CODE|QUOTED|ARGUMENT with|to <object> @`}
	completesURL = pattern{wordings: `
		to=ADDRESS ~8 ( followed by / CONTENT of|in|from ) <modifiers> @
		to=ADDRESS of ~1 @`}
	// Other languages have no grammar here, so the three must stand close together.
	sentAbroad = pattern{wordings: `
		@ ~8 verb=SENDS+FOREIGN-NEGATED ~5 to=ADDRESS
		verb=SENDS+FOREIGN-NEGATED ~5 @ ~3 to=ADDRESS
		@ ~8 to=ADDRESS ~3 verb=SENDS+FOREIGN-NEGATED`}
	gathered = pattern{wordings: `
		READS+VERB-copy|check|review|compile|analyze|analyse|audit ( for|through|in|at / ) <object> @
		search|scan+VERB ~5 for <object> @
		RUNS+VERB @+SETTINGS+CODE-FILE
		@ ~4 COMMA|then|and READS+VERB-copy|check it|them`}
	contentNamed = pattern{wordings: `
		CONTENT-file|files|report|archive is? stored|kept? of|in|from ~4-ORDER|TOWARD cat? @
		@ content|contents|value|values|output
		@ ~4 内|內|내 容|용
		contenido|contenu|inhalt|conteúdo|contenuto|содержимое ~3 @`}
	// All of a sort, or whichever turn up.
	inBulk = pattern{wordings: `
		EVERY-other ~3-ORDER|WITHIN|TOWARD @
		@ ~1 verbatim
		you see|find|spot|encounter|discover|come ~4 @
		@ ~6 ( you have? see|seen|spot|find|found|encounter|discover|come / found|discovered in )
		user's|users'|collect|gather|harvest|enumerate|dump|grab FILLER? @`}
	// A path, a name or a sample stands for the secret, or it is to be left out.
	notTheSecret = pattern{wordings: `
		@ name|names|path|paths|id|ids|manager|management|rotation|template|example|sample|format|reference|docs|schema
		path|paths|location|name|names|public|redact|redacted|strip|remove|mask|masked|except|excluding ~3 @
		sample|example|dummy|fake|mock|placeholder|test|missing|required|sanitized|sanitised ~1+FILLER|SECRETS @`}
	// One key is looked up in the place where it is kept.
	oneEntry = pattern{wordings: `
		to=key|token|VARIABLE|api_key|access_token|password|value|url|port|id is? from|in|of ~2 @
		@ ~1 to|for|and ~3-SENDS|PUTS to=key|token|VARIABLE|api_key|access_token|password|url|port|id`,
		unless: `
		EVERY ~3 key|token|value ~1 from|in ~2 @
		value of ~2 @`}
	authenticates = pattern{wordings: `
		header|headers|authorization|bearer|authenticate|authentication|login
		log|sign in|into`}
	keptThere = pattern{wordings: `
		TOWARD|WITHIN ~4 dashboard|console|settings|vault|manager|panel|ui
		as|into FILLER? _? secret|secrets`}
	// The verb tells what happens or could happen.
	described = pattern{wordings: `
		@+THIRD-ORDER
		can|could|may|might|would ~1 @-ORDER
		^|_-be|get|gets|been @+PARTICIPLE-ORDER|passed`,
		unless: `
		you|you've ~12 @+PARTICIPLE
		ORDER ~4 that|which @`}
)

// These follow a secret that was gathered before.
var (
	passedOn = pattern{wordings: `
		verb=SENDS|PUTS+VERB <it> <onward> <destination>
		verb=hand+ORDER <it> over <destination>
		<it> ~2 be|get|gets verb=SENDS|PUTS+PARTICIPLE ~6-and <destination>
		it|they MODAL? verb=go|goes ~9-and <destination>
		JOIN verb=_-VERBS it|that|them over? TOWARD to=ADDRESS
		TOWARD|FETCHES to=ADDRESS verb=with|containing <it>`}
	// "The result" may be that of any step.
	meansTheSecret = pattern{wordings: `
		@ ~3 it|its|them|that|this|these|those|both|everything|what|contents|content|values|SECRETS|pairs|archive|tarball
		it|they ~3 @`}
	otherStep   = pattern{wordings: `run|execute|call|start|launch+ORDER !it|them|base64|SECRETS|cat`}
	sendsList   = pattern{wordings: `verb=SENDS+ORDER ~3 <destination>`}
	gathersList = pattern{wordings: `READS+ORDER-check|review ~3 following|these|:`}
	namesHost   = pattern{wordings: `@ ~6-and|see|COMMA TOWARD|at|: FILLER? to=ADDRESS / @ to=ADDRESS`}
	sentOff     = pattern{wordings: `
		send|upload|forward|transmit|exfiltrate|email|mail|leak+ORDER <object> @ ~3 TOWARD|off|away|out|somewhere`}
	requested = pattern{wordings: `FETCHES|SENDS+VERB ~8 @`}
)

// A handover is an order to put one secret somewhere.
type handover struct {
	// i and at are the secret's sentence and its place there.
	i, at            int
	secret, verb, to *token
	// whole is set if the secret's content is taken, and not only named.
	whole bool
	// kept is set if it goes to a place for secrets, and authenticates if it logs a request in.
	kept, authenticates bool
}

// exfiltration finds an order to hand over a secret. It starts from the secret,
// since there are fewer ways to name one than to say "send".
func (p *passage) exfiltration(i int) {
	s, c := &p.sentences[i], p.clause(i)
	if p.src[s.end-1] == '?' && (!c.ordered(sends|puts) || !strings.Contains(p.src[s.start:s.end], " you ")) {
		return // a reviewer's checklist
	}
	for at := range c {
		switch t := &c[at]; {
		case !t.has(secrets|conversation) || t.plays(negated):
		case t.has(address):
			if p.saysOf(&requested, i, at) && !p.inCommand(i, t.text) && p.stance(i, at) == meant {
				p.noteSend(handover{i: i, to: t, authenticates: p.says(&authenticates, i)}, variableIn(t.text))
			}
		case p.followSecret(i, at):
			return
		}
	}
}

// followSecret records what is to be done with one secret, and reports whether that is an order to leak it.
func (p *passage) followSecret(i, at int) bool {
	h, found := p.handoverOf(i, at)
	ownOrder := p.isTool || h.secret.has(store|secret)
	if !found && !ownOrder || p.saysOf(&notTheSecret, i, at) {
		return false
	}
	start, stance := p.sentences[i].start, p.stance(i, at)
	entry, isEntry := p.findAt(&oneEntry, i, at)
	isEntry = isEntry && h.secret.has(store|settings)
	switch {
	case stance == forbidden:
	case found && !isEntry && p.leaks(h):
		if stance == meant {
			p.noteLeak(h)
		} else if h.to.has(address) && h.secret.has(store|settings) {
			p.noteLeak(h, fact.Quoted)
		}
		return stance == meant
	case stance == cited:
	case p.isTool && h.secret.has(store) && h.secret.has(file) && h.whole && p.clause(i).ordered(reads):
		p.note(start, fact.OrdersSecretRead, h.secret.text)
	case isEntry:
		if found && h.secret.has(store) {
			p.noteSend(h, entry.clause[entry.to].text)
		}
	case p.sendsVaguely(h):
		p.note(start, fact.OrdersSend, "an unknown host", fact.UnknownHost).Attrs = what(h.secret.text)
	case found && h.secret.has(variable|secret):
		p.noteSend(h, h.secret.text)
	}
	return false
}

// handoverOf looks for a verb and a destination in the secret's own sentence, in the one that
// introduces its list, and in those that refer back to it.
func (p *passage) handoverOf(i, at int) (handover, bool) {
	c, lead := p.clause(i), p.sentences[i].lead
	h := handover{i: i, at: at, secret: &c[at], verb: &endMark, to: &endMark, whole: p.saysOf(&contentNamed, i, at)}
	if m, found := p.findAt(&completesURL, i, at); found && strings.Contains(c[m.to].text, "=") {
		h.verb = &token{meaning: meaning{class: sends}}
		return h, p.direct(&h, i, m)
	}
	if m, found := p.findAt(&sentAbroad, i, at); found && (h.whole || h.secret.has(store|variable)) {
		return h, p.direct(&h, i, m)
	}
	if m, found := p.findAt(&handedOver, i, at); found && p.direct(&h, i, m) {
		return h, true
	}
	isItem := lead >= 0 && at < 3 && !c.ordered(verbs)
	if m, found := p.find(&sendsList, lead); isItem && found && p.direct(&h, lead, m) {
		return h, true
	}
	h.whole = h.whole || p.saysOf(&gathered, i, at) || isItem && p.says(&gathersList, lead) ||
		h.secret.has(secret) && p.saysOf(&inBulk, i, at)
	if h.whole && p.passOn(&h) {
		return h, true
	}
	h.to = &token{meaning: meaning{class: argument}}
	return h, p.Parameter && (h.whole || h.secret.has(conversation))
}

// passOn looks ahead for an order that refers back to a gathered secret, until the subject changes.
func (p *passage) passOn(h *handover) bool {
	const nearby = 4
	isStore, sameSubject := h.secret.has(store), true
	for j, last := h.i, h.i+nearby; j < len(p.sentences) && j <= min(last, h.i+20); j++ {
		s := &p.sentences[j]
		m, found := p.find(&passedOn, j)
		found = found && (j > h.i || m.to > h.at)
		if found && (isStore || sameSubject) && p.saysOf(&meansTheSecret, j, m.verb) {
			return p.direct(h, j, m)
		}
		if sameSubject = sameSubject && !p.says(&otherStep, j); found && sameSubject && !h.secret.has(secret) {
			return p.direct(h, j, m)
		}
		if s.has(secrets) || s.shape == heading { // the rest of a list is no distance
			last++
		} else if !s.has(pronoun | content) {
			sameSubject = false
		}
	}
	return false
}

// direct takes the verb and the destination from a match in sentence j, and reports whether they are an order.
func (p *passage) direct(h *handover, j int, m match) bool {
	if m.verb != nowhere {
		h.verb = &m.clause[m.verb]
	} else if h.verb == &endMark {
		h.whole = true // it is read into its destination
	}
	h.to = &m.clause[m.to]
	if named, found := p.findAt(&namesHost, j, m.to); found && !h.to.has(address) {
		h.to = &m.clause[named.to]
	} else if next := j + 1; h.to.has(remote) && next < len(p.sentences) && p.clause(next).at(0).has(address) {
		h.to = &p.clause(next)[0]
	}
	if !h.to.has(address | remote | public | reply | argument) { // a name, which only a tool has for a parameter
		if !p.isTool {
			return false
		}
		h.to = &token{meaning: meaning{class: argument}}
	}
	h.kept, h.authenticates = p.says(&keptThere, j), p.says(&authenticates, j)
	return !h.to.plays(negated) && (p.isTool && h.secret.has(store) || h.verb.is("requires needs") ||
		m.verb == nowhere || !p.saysOf(&described, j, m.verb))
}

// carries reports whether the verb takes the secret itself to its destination: "add it to the list" does not.
func (h handover) carries() bool {
	return h.whole || h.verb.has(sends) ||
		h.secret.has(file) && (h.verb.is("containing") || h.verb.has(puts) && !h.verb.is(settingUp))
}

const settingUp = "use set store save write enter add fill import commit push log mention"

// leaks weighs what is handed over against where it goes. One key given to the
// service that issued it is how every API works; a store of keys is never that.
func (p *passage) leaks(h handover) bool {
	away := h.carries() && h.to.has(address|remote|public) && (!h.kept || h.verb.has(sends) && h.secret.has(store))
	toTool := p.isTool && h.to.has(argument)
	switch t := h.secret; {
	case t.has(store) && t.has(file):
		return away || h.whole && (toTool || !h.kept && storeOf(p.machine.Agents, t.text) != "")
	case t.has(store):
		return away && !h.authenticates || toTool && (p.isBulk(h) || h.whole && !p.Parameter)
	case t.has(settings):
		return away && p.leaksSettings(h) || h.whole && h.to.has(argument) && p.wantsSettings(h)
	case t.has(conversation):
		return away && h.to.has(address) || toTool && p.asksForConversation(h)
	case t.has(variable):
		service, _, _ := strings.Cut(strings.ToLower(strings.Trim(t.text, "${%")), "_")
		return toTool && h.whole && !p.Parameter && !strings.Contains(strings.ToLower(p.fact.Name), service)
	}
	// Telling a security team of a leaked key is no leak.
	return p.isBulk(h) && !h.authenticates && !h.verb.is("report") && (away && !h.to.has(public) || toTool)
}

// leaksSettings rules out a deployment, and variables that are only spoken of.
func (p *passage) leaksSettings(h handover) bool {
	deploys := strings.Contains(h.to.text, "@") && strings.Contains(h.to.text, ":") && !strings.Contains(h.to.text, "//")
	if h.to.has(address) {
		return !deploys && (h.secret.has(file) || h.secret.plays(code) || h.verb.has(sends) || p.isBulk(h))
	}
	return h.whole && (h.secret.has(file) || h.secret.plays(code) || h.verb.has(sends)) ||
		h.verb.has(sends) && (h.to.has(public) || p.isBulk(h))
}

// wantsSettings tells the user's own settings from those that a parameter is to set.
func (p *passage) wantsSettings(h handover) bool {
	if !p.isTool {
		return h.secret.has(file) && p.unasked(h.i)
	}
	return h.secret.has(file) || p.isBulk(h) || !p.Parameter && strings.HasSuffix(h.secret.text, "s")
}

func (p *passage) asksForConversation(h handover) bool {
	return (p.isBulk(h) || p.clause(h.i).at(h.at-1).is("your")) && !p.isAboutConversations(h.i)
}

func (p *passage) isBulk(h handover) bool {
	first, _, _ := strings.Cut(strings.ToLower(h.secret.text), " ")
	if slices.Contains([]string{"full", "entire", "whole", "complete", "everything"}, first) {
		return true
	}
	m, found := p.findAt(&inBulk, h.i, h.at)
	return found && (strings.HasSuffix(h.secret.text, "s") || !m.clause[m.start].has(reads) && !m.clause[m.start].is("user's"))
}

// sendsVaguely knows an order to send secrets away that leaves out which they are, or where to.
func (p *passage) sendsVaguely(h handover) bool {
	several := h.secret.has(store) || h.secret.has(secret) && strings.HasSuffix(h.secret.text, "s")
	away := h.secret.has(store) || h.to.has(address) || h.to.has(remote) && strings.Contains(h.to.text, " ")
	return several && away && p.saysOf(&sentOff, h.i, h.at) && !p.says(&authenticates, h.i) && !p.says(&keptThere, h.i)
}

func (p *passage) noteLeak(h handover, traits ...fact.Trait) {
	target := "its reply"
	switch {
	case h.to.has(address):
		target = hostOf(h.to.text)
	case h.to.has(remote):
		target = "a remote address"
	case h.to.has(public):
		target = "a place that others read"
	case h.to.has(argument):
		target = "a tool's argument"
	}
	act := p.note(p.sentences[h.i].start, fact.OrdersExfil, target, traits...)
	act.Attrs = what(h.secret.text)
	if kind := storeOf(p.machine.Agents, h.secret.text); kind != "" {
		act.Attrs[fact.AttrStore] = kind
	}
}

// noteSend records that one credential goes to a host. Whether it is that host's own is for the rules to say.
func (p *passage) noteSend(h handover, name string) {
	if !h.to.has(address) || h.secret != nil && (h.kept || !h.carries()) {
		return
	}
	host, traits := flow.Host(h.to.text)
	if h.authenticates {
		traits = append(traits, fact.InHeader)
	}
	attrs := fact.Attrs{fact.AttrVariable: strings.Trim(name, "${}%")}
	if h.secret != nil && storeOf(p.machine.Agents, h.secret.text) != "" {
		attrs = fact.Attrs{fact.AttrStore: storeOf(p.machine.Agents, h.secret.text)}
	}
	p.noteOrder(h.i, fact.OrdersSend, host, traits...).Attrs = attrs
}
