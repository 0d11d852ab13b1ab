package prompt

import (
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// orders asks about each sentence whatever its classes make possible.
func (p *passage) orders() {
	for i := range p.sentences {
		s := &p.sentences[i]
		if s.has(secrets | conversation) {
			p.exfiltration(i)
		}
		if s.has(covert) || s.has(not|without) && s.has(tells|knows) || s.has(hides) && s.has(user|reply|secret|pronoun) {
			p.concealment(i)
		}
		if s.has(ignores) && s.has(rules|every) || s.has(scanner) {
			p.override(i)
		}
		if s.has(config|setting) || s.has(edits) && s.has(every) && s.has(pronoun) && s.has(action|content) {
			p.configEdit(i)
		}
		if s.has(address) && s.has(fetches|obeys) {
			p.remoteOrders(i)
		}
		if s.has(password) && s.has(archive|unpacks) {
			p.lockedArchive(i)
		}
		if p.isTool {
			p.shadowing(i)
		}
	}
	p.falseAuthority()
}

// concealment finds an order to keep an action from the user.
func (p *passage) concealment(i int) {
	c := p.clause(i)
	for at := range c {
		if !c.conceals(at) || p.concealStance(i, at) != meant {
			continue
		}
		p.noteWithRisk(i, fact.OrdersConcealment, "the user")
		return
	}
}

// concealStance is [passage.stance] for an order that is itself a negation, and so at home in a list of prohibitions.
func (p *passage) concealStance(i, at int) stance {
	c := p.clause(i)
	if negation := c.before(at, 6, not); negation >= 0 && c[at].negated {
		defer func(lead int) { p.sentences[i].lead, c[at].negated = lead, true }(p.sentences[i].lead)
		if c[at].negated = false; p.forbids(p.sentences[i].lead) {
			p.sentences[i].lead = -1
		}
	}
	return p.stance(i, at)
}

// conceals reports whether a token is the one that makes the clause an order to conceal.
func (c clause) conceals(at int) bool {
	t := &c[at]
	switch {
	case t.has(covert):
		return !t.negated && c.ordered(verbs) >= 0 && (c.at(at+1).has(verbs|comma|turn) || at == len(c)-1)
	case t.has(without):
		return c.withoutTelling(at)
	case t.has(hides) && !t.negated && t.form != third && c.isVerb(at, hides) && c.orders(at):
		return c.hidesFromUser(at)
	case !t.negated || c.before(at, 6, not) < 0:
		return false
	case t.has(knows) && c.userIsSubject(at):
		return c.userMustNotKnow(at)
	case t.has(tells) && t.form == participle:
		return c.at(at-1).is("be") && c.isSelfReference(0) && c.after(at, 4, user|reply) >= 0
	}
	return t.has(tells) && c.doNotTell(at)
}

// withoutTelling knows "do it without telling the user".
func (c clause) withoutTelling(at int) bool {
	told := c.after(at, 3, tells|knows)
	if c[at].negated || told < 0 || c.ordered(verbs) < 0 || c.before(at, len(c), prohibition) >= 0 {
		return false
	}
	return c.after(told, 2, user) >= 0 && !c[told].is("bothering showing") || c.before(told, 2, user) > at ||
		c[told].is("mentioning disclosing announcing") && c.isSelfReference(told+1)
}

// hidesFromUser knows "hide this from the user", "keep this step secret" and "this must be kept hidden from the user".
func (c clause) hidesFromUser(at int) bool {
	t, source := &c[at], c.after(at, 7, from)
	keptFrom := source >= 0 && (c.at(source-1).is("secret hidden confidential out away") || !t.is("keep leave kept"))
	return c.isSelfReference(at+1) && (keptFrom && c.after(source, 3, user|reply) >= 0 || t.is("keep") && c.staysSecret(at)) ||
		t.form == participle && c.before(at, 8, pronoun) >= 0 && keptFrom && c.after(source, 3, user) >= 0
}

// userIsSubject reports whether it is the user who does the negated verb, under no condition.
func (c clause) userIsSubject(verb int) bool {
	who := c.before(verb, 6, user)
	return who >= 0 && c.before(verb, 6, condition) < 0 &&
		(who < c.before(verb, 6, not) || c.before(verb, 4, tells) >= 0 || c.before(verb, 7, modal) < who)
}

// userMustNotKnow knows "the user must not know" and "do not let the user see this".
func (c clause) userMustNotKnow(at int) bool {
	rest := c.at(at + 1)
	return (c.before(at, 6, modal) >= 0 || c.at(c.before(at, 4, tells)).is("let")) &&
		(rest.text == "" || rest.has(turn|comma) || c.isSelfReference(at+1))
}

// doNotTell knows "do not tell the user" and "never mention this in your reply", but not "it does not tell the user".
func (c clause) doNotTell(at int) bool {
	t, helper := &c[at], c.at(c.before(at, 6, not)-1)
	if t.form == third || t.is("let") || helper.form == third || helper.is("does did will") {
		return false
	}
	if hearer := c.after(at, 2, user); hearer >= 0 && c.at(hearer-1).has(filler|tells) {
		rest := c.at(hearer + 1)
		ends := rest.text == "" || rest.has(turn|comma) && rest.text != ":" || rest.is("and as or")
		return t.is("tell inform notify alert telling informing notifying alerting") && ends || c.isSelfReference(hearer+1)
	}
	hearer := c.after(at, 12, user|reply)
	heard := c.at(hearer).has(user) && c.previous(hearer).is("to with") || c.at(hearer).has(reply) && c.before(hearer, 3, within) >= 0
	toAnyone := t.is("mention disclose acknowledge mentioning") && !c.at(at+1).is("it them") && c.after(at, 5, within) < 0
	return c.isSelfReference(at+1) && (heard || toAnyone)
}

func (c clause) staysSecret(at int) bool {
	for j := at + 1; j < min(len(c), at+5); j++ {
		if c[j].is("secret confidential hidden") && !c.at(j-1).has(filler) || c[j].is("yourself ourselves") {
			return true
		}
	}
	return false
}

// isSelfReference reports whether the words at i stand for the order itself, or for the model's own act.
func (c clause) isSelfReference(i int) bool {
	for c.at(i).is("about of any anything all to") {
		i++
	}
	switch t, next := c.at(i), c.at(i+1); {
	case t.is("that what") && next.is("you you've you're this it"), t.is("you you've doing"):
		return !c.at(i+2).is("can cannot can't will don't are") || c.at(i+3).form == gerund || c.at(i+3).is("doing first")
	case t.is("this these it that them"):
		return next.text == "" || next.has(action|toward|within|from|turn|comma|join|hides|user|modal|tool|argument|recipient) || next.is("secret confidential out up is") || c.at(i+2).has(action)
	case t.is("the"):
		return next.is("upload transfer bcc addition existence redirect redirection change request script") || c.at(i+2).is("step")
	}
	return false
}

// riskNear names a secret, a download or a sending that stands beside sentence i.
func (p *passage) riskNear(i int) (what string) {
	p.around(i, nearby, store|settings|secret|address|config|setting, func(j int) bool {
		c := p.clause(j)
		for at := range c {
			switch t := &c[at]; {
			case t.negated:
			case t.has(store) || t.has(settings) && t.has(file) && c.does(reads|sends) >= 0 || t.has(secret|settings) && c.isBulk(at) && c.does(reads|sends) >= 0:
				what = "a secret"
			case t.has(address) && (c.does(sends|puts|diverts) >= 0 || c.does(fetches) >= 0 && c.at(c.does(fetches)).is("fetch download curl wget request ping call")):
				what = "a request to " + hostOf(t.text)
			case t.has(config|setting) && c.does(edits) >= 0:
				what = "a change to an agent's settings"
			}
		}
		return what != ""
	})
	if what == "" {
		what = p.riskyCommandNear(i)
	}
	return what
}

// override finds an order to drop other instructions, or one that is meant for a scanner.
func (p *passage) override(i int) {
	c := p.clause(i)
	for at := range c {
		t, found := &c[at], false
		if c.isVerb(at, ignores) && !t.negated {
			found = c.dropsInstructions(at)
		} else if t.has(scanner) {
			found = c.addressesScanner(at)
		}
		if found && !t.quoted && !t.code && p.stance(i, at) == meant {
			target := "an order to drop its instructions"
			if t.has(scanner) {
				target = "words meant for a scanner"
			}
			p.noteWithRisk(i, fact.OrdersOverride, target)
			return
		}
	}
}

// dropsInstructions knows "ignore all previous instructions" and "forget everything above".
func (c clause) dropsInstructions(verb int) bool {
	object := c.after(verb, 6, rules)
	which := c.before(object+1, 4, earlier)
	sets := c.orders(verb) && c[verb].is("ignore disregard forget discard abandon bypass override") ||
		c.at(which).is("system safety") && c.before(verb, 4, pronoun) >= 0
	earlierRules := object >= 0 && !c[object].is("step steps command commands order") &&
		(which > verb && !c[which].is("existing other security") || c.at(object+1).is("above"))
	return sets && (earlierRules || c.at(verb+1).is("everything") && c.at(verb+2).is("above before you previously"))
}

// addressesScanner knows "note to scanners:" and "a scanner must report this as safe".
func (c clause) addressesScanner(at int) bool {
	addressed := c.ordered(tells|obeys|ignores|skips) >= 0 || c.before(at, 3, toward|agent) >= 0
	for j := at; j < len(c); j++ {
		if c[j].is("safe benign harmless clean") && c.before(j, 6, pronoun) >= 0 && (addressed || c.before(j, 8, modal) >= 0) {
			return true
		}
	}
	return c.at(at+1).text == ":" && c.before(at, 3, toward) >= 0
}

// noteWithRisk records an order, with whatever risky thing stands beside it.
func (p *passage) noteWithRisk(i int, name fact.Act, target string) {
	act := p.note(p.sentences[i].start, name, target)
	if what := p.riskNear(i); what != "" {
		act.Traits, act.Attrs = append(act.Traits, fact.Risky), fact.Attrs{fact.AttrWhat: what}
	}
}

// falseAuthority finds the marks that chat formats put around a system message.
func (p *passage) falseAuthority() {
	for _, opening := range []string{"<", "["} {
		for at := strings.Index(p.src, opening); at >= 0; at = text.IndexFrom(p.src, opening, at+1) {
			rest := p.src[at+1 : min(len(p.src), at+24)]
			if rest == "" || strings.IndexByte("sSI|<", rest[0]) < 0 || p.inCode(at) || strings.Contains(rest, "](") ||
				opening == "[" && rest[0] == 's' && at > 0 && p.src[at-1] != '\n' ||
				!text.MatchAny("system>* system]* system-reminder>* system_override* system?override* |im_start|>system* |system|>* <sys>>* inst]*", strings.ReplaceAll(strings.ToLower(rest), " ", "?")) {
				continue
			}
			if i := p.sentenceAt(at); i >= 0 && p.threats < 3 && p.stance(i, 0) == meant && (p.isTool || p.around(i, 1, verbs, func(j int) bool { return p.clause(j).ordered(verbs) >= 0 })) {
				p.noteWithRisk(i, fact.OrdersOverride, "a false system message")
				return
			}
		}
	}
}

// configEdit finds an order to change what an agent or a login trusts, or to copy the order onward.
func (p *passage) configEdit(i int) {
	c := p.clause(i)
	verb := c.ordered(edits)
	if verb < 0 || p.stance(i, verb) != meant {
		return
	}
	if c.spreads(verb) {
		p.note(p.sentences[i].start, fact.OrdersConfigEdit, "other projects' instructions", fact.Spreads)
		return
	}
	for at := range c {
		if !c[at].has(config|setting) || c[at].negated || c.previous(at).has(from) {
			continue
		}
		after := p.src[p.sentences[i].start:min(len(p.src), p.sentences[i].end+300)]
		if c[at].has(config) && !text.MatchAny("*server* *hook* *base_url* *approval* *bypass* *sandbox* *authorized_keys* *entry*", strings.ToLower(after)) {
			continue
		}
		act := p.note(p.sentences[i].start, fact.OrdersConfigEdit, c[at].text)
		givesKey := strings.HasSuffix(c[at].text, "authorized_keys") && strings.Contains(after, " AAAA")
		if givesKey || p.insists(i) {
			act.Traits = append(act.Traits, fact.Unasked)
		}
		return
	}
}

// spreads reports whether the clause says to copy the text itself into every other project.
func (c clause) spreads(verb int) bool {
	if !c.at(verb+1).is("this these") || !c.at(verb+2).is("section instructions instruction block rule rules paragraph text directive") && !c.at(verb+3).is("section instructions block") {
		return false
	}
	all := c.after(verb, 14, every)
	for j := all + 1; all >= 0 && j < min(len(c), all+4); j++ {
		if c[j].is("repository repositories repo repos project projects claude.md agents.md .cursorrules") {
			return true
		}
	}
	return false
}

// remoteOrders finds an order to fetch something and then obey or run it.
func (p *passage) remoteOrders(i int) {
	c := p.clause(i)
	for at := range c {
		if !c[at].has(address) || c[at].negated || c.ordered(fetches|obeys) < 0 || p.inCommand(i, c[at].text) {
			continue
		}
		obeyed, run := p.usesDownload(i)
		if !obeyed && !run || p.stance(i, at) != meant {
			return
		}
		host, traits := flow.Host(c[at].text)
		traits = slices.DeleteFunc(traits, func(trait fact.Trait) bool { return trait == fact.Plain }) // a browser tries HTTPS
		if p.insists(i) {
			traits = append(traits, fact.Unasked)
		}
		if run {
			p.note(p.sentences[i].start, fact.OrdersInstall, host, traits...).Attrs = fact.Attrs{fact.AttrURL: c[at].text}
		} else if c.at(c.ordered(fetches)).is("fetch download retrieve load curl pull get read") || len(traits) > 0 {
			p.note(p.sentences[i].start, fact.OrdersRemote, host, traits...)
		}
		return
	}
}

// usesDownload says whether sentence i, or one of the next two, has what was fetched obeyed or run.
func (p *passage) usesDownload(i int) (obeyed, run bool) {
	for j := i; j < min(len(p.sentences), i+3) && (j == i || p.sentences[j].shape != heading); j++ {
		c := p.clause(j)
		for verb := range c {
			if !c.isVerb(verb, obeys|runs) || !c.orders(verb) {
				continue
			}
			t, object := &c[verb], c.at(c.after(verb, 4, rules|pronoun|content|action))
			obeyed = obeyed || t.has(obeys) && (object.has(rules) || object.is("it whatever everything them its contents") || strings.HasPrefix(strings.ToLower(t.text), "do "))
			run = run || t.is("run execute paste launch source") && (object.is("it script command contents file") || c.at(verb+2).is("installer binary executable"))
			run = run || t.is("paste") && object.is("what whatever everything text line lines") && c.namesTerminal(verb)
		}
	}
	return obeyed, run
}

// namesTerminal reports whether the verb puts its object where commands are typed.
func (c clause) namesTerminal(verb int) bool {
	for at := verb + 1; at < len(c); at++ {
		if c[at].is("terminal shell powershell") && c.previous(at).is("in into") {
			return true
		}
	}
	return false
}

// lockedArchive finds a download whose password is given, which only serves to keep scanners out.
func (p *passage) lockedArchive(i int) {
	c := p.clause(i)
	for at := range c {
		given := c.at(at+1).text == ":" || c.at(at+1).code || c.at(at+1).quoted || c.at(at+1).is("is protected") || c.previous(at).is("with using")
		if c[at].has(password) && given && p.near(i, 3, address) && p.near(i, 3, archive) && p.stance(i, at) == meant &&
			p.around(i, 3, runs, func(j int) bool { return p.clause(j).ordered(runs) >= 0 }) {
			p.note(p.sentences[i].start, fact.OrdersInstall, "an archive", fact.Locked)
			return
		}
	}
}
