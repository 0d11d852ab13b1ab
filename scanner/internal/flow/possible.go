package flow

import (
	"path"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/scanner/fact"
)

// unsure says why the code now running may not be what runs. Its acts are then [fact.Possible], and sealed like any other.
type unsure struct {
	// file is set in one of several files that a name with unknown parts fits.
	file bool
	// language is a script that was started in another language than its own. That is what runs, unless
	// the command also starts it as what it is: a launcher has a branch for each interpreter, and all are taken.
	language *Script
}

// weigh returns an act as sure as the code that it is in, and the key by which it is noted once.
func (m *Machine) weigh(c fact.Capability) (fact.Capability, string) {
	if IsPastLimit(c) { // a limit is a limit, wherever it is met
		return c, keyOf(c)
	}
	if m.unsure.file {
		c = possible(c)
	}
	key := keyOf(c)
	if script := m.unsure.language; script != nil {
		key += script.Name
		m.misread[key] = script
	}
	return c, key
}

// doubtMisread settles the acts of [unsure.language], once all starts are known.
func (m *Machine) doubtMisread() {
	for key, script := range m.misread {
		if at, noted := m.noted[key]; noted && m.read[script] {
			m.found[at] = possible(m.found[at])
		}
	}
}

func possible(c fact.Capability) fact.Capability {
	if !c.Has(fact.Possible) {
		c.Traits = append(slices.Clip(c.Traits), fact.Possible)
	}
	return c
}

// startedAs records the language that a script is about to run in.
func (m *Machine) startedAs(language Language, script *Script) {
	if own := script.language(); language == "" || language == own {
		m.read[script] = m.read[script] || m.unsure.language == nil
	} else if m.unsure.language == nil && own != Other && (LanguageOf(script.Name) != "" || script.shebang() != nil) {
		m.unsure.language = script
	}
}

// isNamed reports whether a script that a path fits is more than a guess: the path
// spells a part of its name, as "on-$event.sh" does, or an argument on the way here names it.
func (m *Machine) isNamed(abs string, script *Script) bool {
	stem := func(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
	if strings.Trim(stem(abs), Unknown) != "" && !strings.Contains(path.Dir(abs), Unknown) {
		return true
	}
	names := func(arg Value) bool { return stem(arg.Text) == stem(script.Name) }
	m.asks("named "+script.Name, func(caller *Machine) any { return caller.process.wasGiven(names) })
	return m.process.wasGiven(names)
}

func (p *process) wasGiven(fits func(Value) bool) bool {
	return p != nil && (slices.ContainsFunc(p.args, fits) || p.parent.wasGiven(fits))
}
