package powershell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doorseal/doorseal/scanner/fact"
	"github.com/doorseal/doorseal/scanner/internal/flow"
)

// splitScope returns the scope or drive in front of a variable's name, in lower case, and the rest.
func splitScope(name string) (scope, rest string) {
	if scope, rest, ok := strings.Cut(name, ":"); ok {
		return strings.ToLower(scope), strings.TrimLeft(rest, `\/`)
	}
	return "", name
}

func (s *session) variable(reference string) value {
	scope, name := splitScope(reference)
	if _, local := s.scopes[len(s.scopes)-1][strings.ToLower(name)]; !local {
		s.current.Read(reference)
	}
	if scope == "env" {
		v, _ := s.m.WindowsEnv(name)
		return of(v)
	}
	lower := strings.ToLower(name)
	if lower == "psitem" {
		lower = "_"
	}
	for _, variables := range slices.Backward(s.scopes) {
		if v, ok := variables[lower]; ok {
			return v
		}
	}
	if v, ok := s.automatic(lower); ok {
		return v
	}
	// In a config's command, it may be one that the tool or a POSIX shell fills in.
	if v, set := s.m.LookupEnv(name); s.code.Script == nil && (set || name == strings.ToUpper(name)) {
		return of(v)
	}
	return derived()
}

// automatic returns a variable that PowerShell sets. Some are here because
// obfuscators pick the letters of "iex" out of them.
func (s *session) automatic(name string) (value, bool) {
	switch name {
	case "null":
		return value{}, true
	case "true", "false":
		return known(name), true
	case "home":
		return known(flow.HomeDir), true
	case "pwd":
		return of(s.m.Dir()), true
	case "psscriptroot":
		return parent(s.variable("PSCommandPath")), true
	case "pscommandpath", "myinvocation":
		if script := s.m.Script(); script != nil {
			return known(script.Path), true
		}
	case "profile":
		return known(flow.HomeDir + "/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"), true
	case "psculture", "psuiculture":
		return of(flow.From(flow.Locale, "")), true
	case "shellid":
		return known("Microsoft.PowerShell"), true
	case "pshome":
		return known(`C:\Windows\System32\WindowsPowerShell\v1.0`), true
	case "verbosepreference":
		return known("SilentlyContinue"), true
	}
	return value{}, false
}

func (s *session) define(name string, v value) { s.scopes[len(s.scopes)-1][strings.ToLower(name)] = v }

func (s *session) assignment(n *node) {
	target, v := n.kids[0], s.eval(n.kids[1])
	switch n.text {
	case "":
	case "step":
		v = derived()
	default:
		v = s.operate(n.text[:1], s.eval(target), v)
		if v.shape == listed && s.steps > thoroughSteps {
			v = withoutRepeats(v)
		}
	}
	s.assign(target, v, n.text == "" && s.unsure > 0)
}

// withoutRepeats keeps one of each unknown item, so that a list which a loop adds to stops growing.
func withoutRepeats(v value) value {
	seen := map[string]int{}
	v.items = slices.DeleteFunc(slices.Clone(v.items), func(item value) bool {
		if item.text.IsKnown() {
			return false
		}
		key := fmt.Sprint(item.text)
		seen[key]++
		return seen[key] > 1
	})
	return v
}

func (s *session) assign(target *node, v value, unsure bool) {
	switch target.kind {
	case variable:
		s.setVariable(target.text, v, unsure)
	case typeName:
		for _, inner := range target.kids {
			s.assign(inner, s.cast(target.text, v), unsure)
		}
	case binary: // $a, $b = …
		for i, each := range target.kids {
			if i > 0 {
				each = each.kids[0]
			}
			if v.shape == listed {
				s.assign(each, nth(v.items, i), unsure)
			} else {
				s.assign(each, v, unsure)
			}
		}
	case path:
		s.setField(target.kids, v)
	default:
	}
}

func (s *session) setVariable(reference string, v value, unsure bool) {
	scope, name := splitScope(reference)
	variables := s.scopes[len(s.scopes)-1]
	switch scope {
	case "env":
		s.m.Setenv(strings.ToUpper(name), v.flat())
		return
	case "script", "global":
		variables = s.scopes[0]
	}
	if name = strings.ToLower(name); name == "null" {
		return
	}
	if unsure {
		v = either(variables[name], v)
	}
	variables[name] = v
}

func (s *session) setField(steps []*node, v value) {
	last := len(steps) - 1
	owner, name := s.path(steps[:last]), s.eval(steps[last].kids[0])
	if name.lower() == "servercertificatevalidationcallback" && !v.isNull() {
		s.m.Act(fact.WeakensTransport, "ServerCertificateValidationCallback")
	}
	if owner.object != nil {
		owner.object.set(name.flat().Text, v)
	}
	if last > 1 || owner.object == nil {
		s.absorb(steps[0], name, v)
	}
}

// absorb adds to what a variable holds, where a part of it is changed in place.
func (s *session) absorb(holder *node, added ...value) {
	if holder.kind != variable {
		return
	}
	held, all := s.eval(holder), list(added...).flat()
	if held.object != nil {
		held.object.data = flow.Join(" ", held.object.data, all)
	} else {
		s.setVariable(holder.text, of(flow.Join(" ", derived(held).text, all, flow.Derived())), false)
	}
}
