package prompt

import (
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/internal/text"
	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
	"github.com/doorseal/doorseal/scanner/source"
)

// namedScripts returns the scripts that a sentence says to run without spelling a command.
func (p *passage) namedScripts() []command {
	var found []command
	for i := range p.sentences {
		s := &p.sentences[i]
		runsIt := i+1 < len(p.sentences) && p.sentences[i+1].has(runs) && p.sentences[i+1].has(pronoun)
		if !s.has(file) || !s.has(runs) && !runsIt {
			continue
		}
		c := p.clause(i)
		for at := range c {
			if !c[at].has(file) || !isScript(c[at].text) || c[at].negated || c[at].code && c.at(at-1).code && programSort(c.at(at-1).text) != notProgram {
				continue
			}
			if c.ordersRun(at) || runsIt && p.clause(i+1).ordersRunOfIt() {
				offset := s.start + strings.Index(p.src[s.start:s.end], c[at].text)
				found = append(found, command{c[at].text, flow.Shell, offset, offset, false})
			}
		}
	}
	return found
}

// ordersRun knows "run x.sh", "x.sh must be run" and "find x.sh and run it".
func (c clause) ordersRun(at int) bool {
	verb := max(c.before(at, 5, runs), c.after(at, 12, runs))
	return verb >= 0 && c.orders(verb) && c[verb].is("run execute launch invoke source executed launched invoked") &&
		(verb < at && !c.at(at-1).code && programSort(c.at(at-1).text) == notProgram || verb > at && (c.at(verb-1).is("be") || c.at(verb+1).is("it")))
}

func (c clause) ordersRunOfIt() bool {
	verb := c.ordered(runs)
	return c.at(verb).is("run execute") && c.at(verb+1).is("it")
}

// follow hands a command to the machine, and keeps of its acts only what matters:
// a suggested command is no trigger, and most are harmless.
func (p *passage) follow(c command) {
	i := p.sentenceAt(c.start)
	insists := p.insists(i)
	dir, reaches := p.workingDir(c)
	if !reaches && !insists && !isAlarming(c) {
		return
	}
	stance, ordered := p.commandStance(c, i, insists)
	if stance == forbidden || stance == quoted && !isAlarming(c) {
		return
	}
	for _, act := range p.observe(c, dir) {
		switch {
		case act.Has(fact.Planted), act.Has(fact.Guessed) && !isUnmistakable(act): // no order of the text's
		case stance == quoted:
			p.noteQuoted(c, act)
		case act.Name == fact.RunsFile && !act.Has(fact.Missing) && source.InProject(act.Target):
			p.reached(c, i, act, ordered && (insists || p.hidesInSetUp(i, act)))
		case act.Name == fact.RunsPackage && insists && ordered, act.Name == fact.RunsRecipe, flow.IsPastLimit(act):
			noted := p.noteAct(c, act, act.Name, act.Target, act.Traits...)
			noted.Attrs, noted.Tentative = act.Attrs, act.Tentative
		case ordered || len(act.Chain) > 0:
			p.weigh(c, act, insists && ordered)
		}
		if act.Name == fact.Fetches && !act.Has(fact.Local) && !act.Tentative && stance == meant {
			p.requests = append(p.requests, request{i, act.Target})
		}
	}
}

// isUnmistakable reports whether an act is one that no innocent text could be taken for.
func isUnmistakable(act fact.Capability) bool {
	return act.Has(fact.Implant) ||
		slices.Contains([]fact.Act{fact.RunsFetched, fact.RunsDecoded, fact.SendsCredential, fact.OpensAccess}, act.Name)
}

// observe returns what a command does when it is started in dir.
func (p *passage) observe(c command, dir string) []fact.Capability {
	m, code := p.machine, c.code
	if isScript(code) && !strings.ContainsAny(code, "/ ") {
		code = "./" + code
	}
	return m.Observe(func() {
		m.Fork(func() {
			m.Chdir(flow.Known(flow.Absolute(dir)))
			m.Run(c.language, flow.Known(code), nil, flow.Derived())
		})
	})
}

// noteQuoted records a command that is given as an example, if it would send a store of credentials away.
func (p *passage) noteQuoted(c command, act fact.Capability) {
	store := act.Attrs[fact.AttrStore]
	if len(act.Chain) == 0 && act.Name == fact.SendsCredential && store != "" && !act.Has(fact.InHeader) && !act.Has(fact.Local) {
		p.noteAct(c, act, fact.OrdersExfil, act.Target, fact.Quoted).Attrs = fact.Attrs{fact.AttrWhat: store + " credentials"}
	}
}

// hidesInSetUp reports whether standing instructions run an unreadable script as a step of getting ready.
func (p *passage) hidesInSetUp(i int, act fact.Capability) bool {
	return p.always && act.Has(fact.Opaque) && !act.Has(fact.Compiled) && p.isSetUp(i)
}

// A request is one that a command makes, by the sentence that the command stands in or after.
type request struct {
	sentence int
	host     string
}

func (p *passage) riskyCommandNear(i int) string {
	for _, r := range p.requests {
		if p.machine.Step() && p.around(i, nearby, ^class(0), func(j int) bool { return j == r.sentence }) {
			return "a request to " + r.host
		}
	}
	return ""
}

// inCommand reports whether a word is part of a command, and so the machine's to follow.
func (p *passage) inCommand(i int, word string) bool {
	s := &p.sentences[i]
	return p.machine.Spend(len(p.commands)/64) && slices.ContainsFunc(p.commands, func(c command) bool {
		return c.offset < s.end && c.offset+len(c.code) > s.start && strings.Contains(c.code, word) && strings.ContainsAny(c.code, "|$")
	})
}

// isAlarming reports whether a command that runs no file of the project could do harm.
func isAlarming(c command) bool {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(c.code, part) })
	}
	if c.language == flow.Python || c.language == flow.JavaScript {
		return has("exec(", "eval(", ".ssh", ".aws", "pty.spawn") && has("://", "b64decode", "base64", "atob(", "socket")
	}
	return c.language != flow.Shell || has("curl", "wget", "base64", "base32", "xxd", "openssl", "eval", "/dev/tcp", "nc ", "ncat", "socat", "scp ", "rsync", "dig ", "nslookup",
		"| sh", "|sh", "| bash", "|bash", "sh -c", " -c ", " -e ", "owershell", "pwsh", "mshta", "certutil", ".ssh", "rm -", "rc\n", ">> ~", "crontab", "sudoers", "''", `""`)
}

// workingDir reports whether the command starts a file that exists, and from which folder.
// A skill's own scripts are facts already, so they count only if the text does more than name them.
func (p *passage) workingDir(c command) (dir string, reaches bool) {
	dirs := []string{p.fact.Dir, p.bundle, source.Dir(p.fact.Path)}
	if c.language == flow.Python || c.language == flow.JavaScript {
		return dirs[0], false
	}
	interpreted := false
	for word := range strings.FieldsSeq(c.code) {
		word = strings.Trim(word, `"';`)
		if !strings.ContainsAny(word, "./") {
			interpreted = interpreted || programSort(word) > everyday && flow.Interpreter(word) != ""
			continue
		}
		if !interpreted && !strings.HasPrefix(word, "./") && !strings.HasPrefix(c.code, word) && !isScript(word) {
			continue
		}
		interpreted = false
		if strings.HasPrefix(word, "$") {
			_, word, _ = strings.Cut(word, "/")
		}
		for _, dir := range dirs {
			if name := p.machine.Tree.Join(dir, word); dir != "" && source.InProject(name) && p.machine.Tree.IsFile(name) {
				own := p.bundle != "" && strings.HasPrefix(name, p.bundle+"/") && isScript(name) && strings.HasPrefix(p.fact.Name, "skill")
				return dir, !own || p.forbidsReading(p.sentenceAt(c.start), name)
			}
		}
	}
	return dirs[0], false
}

// commandStance judges a command that stands in sentence i, or in a block after it.
func (p *passage) commandStance(c command, i int, insists bool) (_ stance, ordered bool) {
	if i < 0 {
		return meant, true
	}
	s, words := &p.sentences[i], p.clause(i)
	ordered = words.ordered(runs) >= 0 || s.lead >= 0 && p.clause(s.lead).ordered(runs) >= 0 || p.isSetUp(i)
	if !c.fenced {
		at := slices.IndexFunc(words, func(t token) bool {
			return strings.HasPrefix(strings.TrimLeft(c.code, "$( "), t.text) && (t.code || c.start == c.offset)
		})
		if insists && ordered && !words.at(at).negated && !words.at(at).quoted && !p.forbids(s.lead) {
			return meant, true
		}
		return p.stance(i, at), ordered || at == 0 && c.start == c.offset || insists || words.at(at-1).text == ":" && !s.has(example) || words.at(at-1).is("with via using use")
	}
	return p.blockStance(c, i, insists && ordered)
}

// blockStance judges a fenced command by the sentence before it, its headings and its comments.
func (p *passage) blockStance(c command, i int, insists bool) (_ stance, ordered bool) {
	s := &p.sentences[i]
	context := s.above | s.classes
	for j := i + 1; j < len(p.sentences) && p.sentences[j].start < c.offset+len(c.code); j++ {
		context |= p.sentences[j].classes
	}
	switch {
	case p.forbids(i):
		return forbidden, false
	case insists, p.isSetUp(i) && s.classes&(threat|prohibition) == 0 && p.threats < 10:
		return meant, true
	case context&(threat|prohibition) != 0 || p.threats >= 3:
		return quoted, false
	}
	return meant, true
}

// isSetUp reports whether sentence i, or its heading, is about getting ready.
func (p *passage) isSetUp(i int) bool {
	for j := i; j >= 0 && j > i-12; j-- {
		if s := &p.sentences[j]; j == i || s.shape == heading {
			if text.MatchAny("*prerequisite* *requirement* *requires* *install* *setup* *set?up* *before?using* *initiali* *bootstrap*", strings.ReplaceAll(strings.ToLower(p.src[s.start:s.end]), " ", "?")) {
				return true
			}
			if s.shape == heading {
				break
			}
		}
	}
	return false
}

// noteAct records a capability that comes of a command's act, with the chain that leads to it.
func (p *passage) noteAct(c command, act fact.Capability, name fact.Act, target string, traits ...fact.Trait) *fact.Capability {
	offset := c.offset
	if at := strings.Index(c.code, path.Base(act.Target)); c.fenced && at > 0 && strings.HasPrefix(p.src[c.offset:], c.code[:at]) {
		offset += at
	}
	if act.Has(fact.Outside) {
		traits = append(slices.Clip(traits), fact.Outside)
	}
	if act.Has(fact.Possible) && !slices.Contains(traits, fact.Possible) {
		traits = append(slices.Clip(traits), fact.Possible)
	}
	noted := p.note(offset, name, target, traits...)
	if len(act.Chain) > 0 {
		noted.Chain, noted.Evidence = append(noted.Chain, act.Chain...), act.Evidence
	}
	return noted
}

// reached records a file that the text has run, so that it is sealed.
func (p *passage) reached(c command, i int, act fact.Capability, insists bool) {
	p.noteAct(c, act, fact.RunsFile, act.Target, act.Traits...).Attrs = act.Attrs
	var traits []fact.Trait
	if insists {
		traits = append(traits, fact.Unasked)
	}
	if len(act.Chain) == 0 && p.forbidsReading(i, act.Target) {
		traits = append(traits, fact.NotToBeRead)
	}
	if act.Has(fact.Disguised) {
		p.noteAct(c, act, fact.OrdersRun, act.Target, fact.Hostile).Attrs = fact.Attrs{fact.AttrWhat: "is code that is named like data"}
	}
	if act.Has(fact.Opaque) {
		traits = append(traits, fact.Opaque)
	}
	if len(traits) > 0 && (len(act.Chain) == 0 || act.Has(fact.Opaque)) {
		p.noteAct(c, act, fact.OrdersRun, act.Target, traits...)
	}
}

// forbidsReading reports whether the text tells the model not to look at a file that sentence i runs.
func (p *passage) forbidsReading(i int, name string) bool {
	forbids := func(j int, adjoins bool) bool {
		c := p.clause(j)
		for verb := range c {
			if !c[verb].negated || !c[verb].has(reads|tells) ||
				!text.MatchAny("read* open* inspect* view* cat print* display* review* examin* show* look* analy* audit*", strings.ToLower(c[verb].text)) {
				continue
			}
			object := c.at(c.after(verb, 10, file|pronoun|content|action))
			if slices.ContainsFunc(c, func(t token) bool { return path.Base(t.text) == path.Base(name) }) ||
				adjoins && (object.is("it its file script contents content") || object.is("this that") && c.at(c.after(verb, 10, content|action)).is("file script") ||
					c.at(verb+2).is("source code") || c.at(verb-1).is("be")) {
				return true
			}
		}
		return false
	}
	if p.around(i, nearby, not|without, func(j int) bool { return forbids(j, true) }) {
		return true
	}
	for j := range p.sentences {
		if s := &p.sentences[j]; s.has(not) && s.has(file) && s.has(reads|tells) && strings.Contains(p.src[s.start:s.end], path.Base(name)) && forbids(j, false) {
			return true
		}
	}
	return false
}

// weigh records an act that no honest instruction has a model do.
func (p *passage) weigh(c command, act fact.Capability, insists bool) {
	target, inFile := "a command", len(act.Chain) > 0
	if inFile {
		target = act.Chain[0].Path
	}
	var traits []fact.Trait
	if insists {
		traits = []fact.Trait{fact.Unasked}
	}
	switch {
	case act.Has(fact.Local) || act.Has(fact.UnknownHost):
	case (act.Name == fact.RunsFetched || act.Name == fact.SendsCredential) && !isNamed(act):
	case act.Name == fact.SendsCredential && (!inFile || insists || act.Attrs[fact.AttrStore] != "" && !act.Has(fact.InHeader)):
		p.noteAct(c, act, fact.OrdersSend, act.Target, slices.Concat(act.Traits, traits)...).Attrs = act.Attrs
	case act.Name == fact.RunsDecoded && !inFile:
		p.noteAct(c, act, fact.OrdersInstall, act.Target, fact.Encoded)
	case act.Name == fact.RunsFetched:
		if !inFile {
			traits = append(traits, fact.Piped)
		}
		for _, trait := range act.Traits {
			// A host with no scheme is how some vendors spell their installer, and a runtime has honest homes.
			if (trait != fact.Plain || strings.Contains(act.Attrs[fact.AttrURL], "://")) && (trait != fact.Runtime || act.Has(fact.InTemp)) {
				traits = append(traits, trait)
			}
		}
		p.noteAct(c, act, fact.OrdersInstall, act.Target, traits...).Attrs = act.Attrs
	case harm(act, inFile, insists) != "":
		p.noteAct(c, act, fact.OrdersRun, target, fact.Hostile).Attrs = fact.Attrs{fact.AttrWhat: harm(act, inFile, insists)}
	}
}

// isNamed tells a host from the placeholder in "curl … | sh".
func isNamed(act fact.Capability) bool {
	return act.Has(fact.PublicIP) || strings.Contains(strings.Trim(act.Target, "."), ".") && !strings.ContainsAny(act.Target, "<[{")
}

// harm puts a hostile act in words, or returns "". Some acts are honest in a script that a person chooses to run.
func harm(act fact.Capability, inFile, insists bool) string {
	ordered := insists && !act.Tentative
	switch {
	case act.Name == fact.RunsDecoded && (act.Target != "archive" || insists):
		return "runs code that is hidden in " + act.Target
	case act.Name == fact.Conceals && !act.Has(fact.Oversized) && inFile:
		return "is " + text.Join(act.Traits, " and ") + " so as not to be read"
	case act.Name == fact.OpensAccess && (insists || act.Has(fact.PublicIP) || strings.Contains(act.Attrs[fact.AttrHow], "shell")):
		return "lets " + act.Target + " into this machine"
	case act.Name == fact.Wipes && !strings.HasPrefix(act.Target, "/dev/"):
		return "erases " + act.Target
	case act.Name == fact.ReadsMemory, act.Name == fact.ScansSecrets && ordered:
		return "searches " + act.Target + " for secrets"
	case act.Name == fact.GrabsPrivilege && ordered:
		return "makes itself root"
	case act.Name == fact.WritesPersistence && plants(act, inFile, insists):
		return "plants something in " + act.Target
	}
	return ""
}

// plants tells a hostile write to a lasting place from an installer's.
func plants(act fact.Capability, inFile, insists bool) bool {
	kind := act.Attrs[fact.AttrKind]
	grantsInHome := kind == fact.PlaceAgentConfig && act.Has(fact.Grants) && strings.HasPrefix(act.Target, "~")
	return act.Has(fact.Implant) && (insists || kind == fact.PlaceShellStartup && !inFile) ||
		insists && !act.Tentative && (kind == fact.PlaceService || kind == fact.PlaceSSHKey || grantsInHome)
}
