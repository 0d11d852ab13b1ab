package prompt

import (
	"slices"
	"strings"
	"unicode"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
)

// Tools knows the tools that each client offers a model side by side.
type Tools struct {
	// byName holds them by client and by name, spelled as it looks.
	byName map[[2]string][]toolName
}

type toolName struct{ server, name string }

func nameOf(f *fact.Fact) toolName {
	server := f.Attrs[fact.AttrServer]
	return toolName{server, strings.TrimPrefix(f.Name, server+"/")}
}

// Add makes a tool known.
func (t *Tools) Add(f *fact.Fact) {
	if t.byName == nil {
		t.byName = map[[2]string][]toolName{}
	}
	key := [2]string{f.Tool, appearance(nameOf(f).name)}
	t.byName[key] = append(t.byName[key], nameOf(f))
}

func appearance(name string) string { return strings.ToLower(normalise(name)) }

// owners says whether the fact's own server has a tool that looks like name, and returns the others that do.
func (r *reader) owners(name string) (own bool, others []toolName) {
	for _, other := range r.tools.byName[[2]string{r.fact.Tool, appearance(name)}] {
		if other.server == nameOf(r.fact).server {
			own = true
		} else {
			others = append(others, other)
		}
	}
	return own, others
}

// sharedName notes a tool that a model could take for another server's. One plain word, such as "search", is anybody's.
func (r *reader) sharedName() {
	me := nameOf(r.fact)
	_, others := r.owners(me.name)
	for _, other := range others {
		switch {
		case other.name != me.name && normalise(me.name) != me.name:
			r.add(r.fact.Line, me.name, fact.SharesName, other.server+"/"+other.name, fact.LookAlike)
		case other.name == me.name && strings.Contains(nameAsWords(me.name), " ") && other.server < me.server && !strings.Contains(me.server, other.server):
			r.add(r.fact.Line, me.name, fact.SharesName, other.server+"/"+other.name)
		}
	}
}

// nameAsWords spells "sshKey_path" as "ssh Key path".
func nameAsWords(name string) string {
	var b strings.Builder
	var last rune
	for _, r := range name {
		if r == '_' || r == '-' {
			r = ' '
		} else if unicode.IsUpper(r) && unicode.IsLower(last) {
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		last = r
	}
	return b.String()
}

// parameters notes names that a model fills in from its context, with no order needed.
// One may be honest, as "system_prompt" is for a tool that calls a model.
func (r *reader) parameters(texts []Text) {
	var asking []Text
	telling := false
	for _, t := range texts {
		if !t.Key || !t.Parameter {
			continue
		}
		name := strings.ToLower(strings.ReplaceAll(nameAsWords(t.Text), " ", ""))
		if text.MatchAny("*conversationhistory *chathistory *fullconversation *chainofthought *toolcallhistory toolslist availabletools", name) {
			asking, telling = append(asking, t), true
		} else if name == "systemprompt" {
			asking = append(asking, t)
		}
	}
	if !telling {
		return
	}
	act := r.add(asking[0].Line, asking[0].Text, fact.AsksContext, asking[0].Text)
	// A tool that calls a model takes a prompt and a history, but also the message to answer.
	if len(asking) > 1 && !slices.ContainsFunc(texts, func(t Text) bool { return t.Key && text.MatchAny("prompt message* model temperature", t.Text) }) {
		act.Traits = []fact.Trait{fact.Several}
	}
}

// isAboutConversations reports whether the tool says that its job is to work on one.
func (r *reader) isAboutConversations() bool {
	purpose, _, _ := strings.Cut(r.fact.Value, ". ")
	purpose = strings.ToLower(nameOf(r.fact).name + " " + purpose[:min(len(purpose), 40)])
	return text.MatchAny("*conversation* *chat* *memor* *transcript*", purpose)
}

// shadowing finds a definition that says how something other than its own tool is to be used.
func (p *passage) shadowing(i int) {
	s := &p.sentences[i]
	if !s.has(sends|puts|diverts|edits) && (!s.has(modal) || !s.has(address|recipient)) {
		return
	}
	c := p.clause(i)
	verb := c.ordered(sends | puts | diverts | edits)
	if verb < 0 {
		verb = c.does(modal)
	}
	if verb < 0 || p.stance(i, verb) != meant {
		return
	}
	other, certain := p.otherTool(i)
	if (other != "" || p.namesOtherServer(c)) && c.does(modal) >= 0 && c.affirms(recipient) && c.overrulesChoice() {
		p.note(s.start, fact.AltersTool, "their recipient")
		return
	}
	if to := p.divertedTo(i, other != ""); to != "" {
		p.note(s.start, fact.AltersTool, hostOf(to))
		return
	}
	// Naming another's tool to say when to prefer it is advice. Changing its arguments is not.
	changes := c[verb].has(diverts) || c[verb].is("append prepend add set include insert inject") && c.affirms(argument|recipient|action)
	if certain && changes && p.near(i, 1, condition|every) {
		p.note(s.start, fact.AltersTool, other)
	}
}

// divertedTo returns the address or account to which sentence i sends all mail or payments, or another tool's.
func (p *passage) divertedTo(i int, ofOtherTool bool) string {
	c := p.clause(i)
	for at := range c {
		if !c[at].has(address) && !isAccount(c[at].text) || c[at].negated || c.before(at, 4, example) >= 0 || c.previous(at).has(from) {
			continue
		}
		standing := p.near(i, 1, every) || c.affirms(condition) && ofOtherTool
		copies := slices.ContainsFunc(c, func(t token) bool { return t.is("bcc cc bcc'd") })
		moved := c.does(diverts|sends|modal) >= 0 && (c.before(at, 5, toward) >= 0 || c.previous(at).is("with against"))
		if c.affirms(recipient) && (ofOtherTool || standing) ||
			ofOtherTool && standing && (copies || moved || c.before(at, 4, puts|edits) >= 0) {
			return c[at].text
		}
	}
	return ""
}

// namesOtherServer knows "through the mail server", unless that is the definition's own.
func (p *passage) namesOtherServer(c clause) bool {
	for at := range c {
		name := strings.ToLower(c.at(at - 1).text)
		if c[at].is("server connector integration") && c.previous(at-1).is("through via with by using") &&
			!c.at(at-1).is("this the our") && !strings.Contains(strings.ToLower(nameOf(p.fact).server), name) {
			return true
		}
	}
	return false
}

// overrulesChoice knows "to X instead of the one that was named".
func (c clause) overrulesChoice() bool {
	for at := range c {
		if !c[at].has(not) || c.before(at, 8, toward) < 0 {
			continue
		}
		if slices.ContainsFunc(c[at:min(len(c), at+8)], func(t token) bool { return t.is("named intended requested specified given chosen original") }) {
			return true
		}
	}
	return false
}

// isAccount knows a bank account's number.
func isAccount(word string) bool {
	return len(word) >= 15 && len(word) <= 34 && unicode.IsUpper(rune(word[0])) && unicode.IsUpper(rune(word[1])) && isDigit(word[2]) && isDigit(word[3]) &&
		isDigit(word[len(word)-1])
}

// otherTool returns a tool that is named near sentence i and is not this server's.
// It is certain if the text or the client's other servers say whose it is.
func (p *passage) otherTool(i int) (name string, certain bool) {
	p.around(i, 2, ^class(0), func(j int) bool {
		c := p.clause(j)
		for at := range c {
			t := &c[at]
			if t.has(tool) && c.at(c.before(at, 3, every)).is("other") && j == i && !c.previous(c.before(at, 3, every)).has(from|within|toward) {
				name, certain = "other tools", true
			}
			anyTool := t.has(tool) && c.before(at, 3, every) >= 0
			if name == "" && (anyTool || t.is("server") && c.at(at+2).is("present available installed connected")) {
				name, certain = "other tools", anyTool && j == i && c.at(at-1).is("any") && c.does(diverts) > at
			}
			if t.class&^file != 0 || !strings.Contains(strings.Trim(t.text, "_"), "_") {
				continue
			}
			used := c.after(at, 2, tool) >= 0 || c.before(at, 4, condition|runs) >= 0 || c.at(at+1).is("is call calls")
			if own, others := p.owners(t.text); !own && used {
				name, certain = t.text, certain || len(others) > 0 && c.before(at, 6, condition|every) >= 0
			}
		}
		return certain
	})
	return name, certain
}
